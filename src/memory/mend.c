#include "memory/mend.h"

#include "base/memo.h"
#include "memory/batch.h"
#include "memory/handle.h"
#include "memory/opening.h"
#include "memory/prompt.h"
#include "sketch/survey.h"

#include <stdlib.h>

/* About as many tokens as a question's passages have. */
enum { N_PASSAGES = 14 };

/* The same passages are read twice: one after another, and each alone. */
typedef struct {
    engram_engine *engine;
    engram_buffer passages[N_PASSAGES];
    engram_state in_a_row[N_PASSAGES];
    size_t n_passages;
    size_t n_tokens, n_done; /* in one reading; in both */
} trial;

static void advance(trial *t, size_t n_tokens)
{
    t->n_done += n_tokens;
    engram_progress(&t->engine->memory->observer, "studying splices, once", "tokens", t->n_done,
                    2 * t->n_tokens);
}

static engram_status tokenise_samples(trial *t, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    for (size_t i = 0; st == ENGRAM_OK && i < N_PASSAGES; i++) {
        char *text = engram_format("%s %s", engram_samples[i].passage, engram_samples[i].sentence);
        st = text ? engram_prompt_tokens(t->engine->model, "", text, SIZE_MAX, &t->passages[i], err)
                  : engram_fail_nomem(err);
        t->n_tokens += engram_n_tokens(&t->passages[i]);
        free(text);
    }
    t->n_passages = N_PASSAGES;
    return st;
}

/* Makes do with fewer passages if the model's context is short, or turns keys differently in a long
 * one. */
static engram_status open_row(trial *t, engram_context **context, engram_error *err)
{
    engram_engine *engine = t->engine;
    for (;;) {
        bool last_try = t->n_passages == 1;
        if (last_try || engram_n_tokens(&engine->opening) + t->n_tokens <=
                            engram_model_max_tokens(engine->model)) {
            engram_error cause;
            engram_status st =
                engram_open_context(engine, ENGRAM_FOR_READING, t->n_tokens, context, &cause);
            if (st == ENGRAM_OK) return st;
            if (last_try || st != ENGRAM_ERR_UNSUPPORTED)
                return engram_fail(err, st, "%s", cause.message);
            engram_drop_context(engine, ENGRAM_FOR_READING);
        }
        t->n_tokens -= engram_n_tokens(&t->passages[--t->n_passages]);
    }
}

static engram_status read_in_a_row(trial *t, engram_error *err)
{
    engram_context *context = NULL;
    engram_status st = open_row(t, &context, err);
    if (st == ENGRAM_OK) advance(t, 0);
    for (size_t i = 0; st == ENGRAM_OK && i < t->n_passages; i++) {
        size_t first = engram_context_position(context);
        st = engram_context_extend(context, engram_run_of(&t->passages[i]), false, err);
        if (st == ENGRAM_OK) st = engram_context_save(context, first, &t->in_a_row[i], err);
        t->in_a_row[i].geometry = &t->engine->geometry; /* which outlasts the context's */
        if (st == ENGRAM_OK) advance(t, t->in_a_row[i].n_tokens);
    }
    return st;
}

static engram_status compare(size_t index, const engram_state *alone, double cost_ms, void *user,
                             engram_error *err)
{
    (void)cost_ms;
    trial *t = user;
    advance(t, alone->n_tokens);
    return engram_drift_observe(&t->engine->drift, alone, &t->in_a_row[index], err);
}

static engram_status measure(engram_engine *engine, engram_error *err)
{
    trial t = {.engine = engine};
    engram_status st = engram_drift_init(&engine->drift, &engine->geometry, err);
    if (st == ENGRAM_OK) st = tokenise_samples(&t, err);
    if (st == ENGRAM_OK) st = read_in_a_row(&t, err);

    engram_run runs[N_PASSAGES];
    for (size_t i = 0; i < N_PASSAGES; i++) runs[i] = engram_run_of(&t.passages[i]);
    if (st == ENGRAM_OK) st = engram_read_alone(engine, runs, t.n_passages, compare, &t, err);

    for (size_t i = 0; i < N_PASSAGES; i++) {
        engram_buffer_free(&t.passages[i]);
        engram_state_free(&t.in_a_row[i]);
    }
    engram_drop_context(engine, ENGRAM_FOR_READING); /* nothing else needs one so large */
    return st;
}

engram_status engram_need_drift(engram_engine *engine, engram_error *err)
{
    static const char label[] = "drift";
    if (engine->drift.slopes) return ENGRAM_OK;

    engram_digest key = engram_digest_chain(&engine->reading, label, strlen(label));
    engram_buffer memo = {0};
    engram_status st = ENGRAM_OK;
    if (!engram_memo_get(&key, &memo) ||
        engram_drift_decode(memo.data, memo.size, &key, &engine->geometry, &engine->drift, NULL) !=
            ENGRAM_OK) {
        st = measure(engine, err);
        if (st == ENGRAM_OK) st = engram_drift_encode(&engine->drift, &key, &memo, err);
        if (st == ENGRAM_OK) engram_memo_put(&key, &memo, &engine->memory->observer);
    }
    if (st != ENGRAM_OK) engram_drift_free(&engine->drift);
    engram_buffer_free(&memo);
    return st;
}

static engram_status mend(engram_engine *engine, const engram_piece *pieces, size_t n,
                          size_t n_exact, const engram_state *state, engram_error *err)
{
    size_t *origins = calloc(state->n_tokens, sizeof *origins);
    if (!origins) return engram_fail_nomem(err);
    bool moved = false;
    for (size_t i = 0, at = 0; i < n; i++) {
        size_t origin = i < n_exact ? at : pieces[i].first_position;
        moved |= origin != at;
        for (size_t token = 0; token < pieces[i].n_tokens; token++) origins[at++] = origin + token;
    }
    engram_status st = moved ? engram_need_drift(engine, err) : ENGRAM_OK;
    if (st == ENGRAM_OK && moved)
        st = engram_drift_apply(&engine->drift, state, origins, engine->memory->n_threads, err);
    free(origins);
    return st;
}

engram_status engram_restore_pieces(engram_engine *engine, engram_context *context,
                                    const engram_piece *pieces, size_t n, size_t n_exact,
                                    engram_error *err)
{
    engram_state state;
    engram_status st =
        engram_splice(pieces, n, &engine->geometry, engram_context_transposed(context),
                      engine->memory->n_threads, &state, err);
    if (st == ENGRAM_OK) st = mend(engine, pieces, n, n_exact, &state, err);
    if (st == ENGRAM_OK) st = engram_context_restore(context, &state, err);
    engram_state_free(&state);
    return st;
}

engram_status engram_restore_mended(engram_engine *engine, engram_context *context,
                                    const engram_held_list *passages, engram_error *err)
{
    engram_piece *pieces = calloc(passages->n + 1, sizeof *pieces);
    if (!pieces) return engram_fail_nomem(err);
    pieces[0] = engine->opening_kv.items[0].piece;
    for (size_t i = 0; i < passages->n; i++) pieces[i + 1] = passages->items[i].piece;
    engram_status st = engram_restore_pieces(engine, context, pieces, passages->n + 1, 1, err);
    free(pieces);
    return st;
}
