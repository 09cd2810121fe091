#include "memory/selftest.h"

#include "base/memo.h"
#include "base/number.h"
#include "memory/handle.h"
#include "memory/opening.h"
#include "memory/prefix.h"
#include "memory/prompt.h"
#include "model/numbers.h"
#include "sketch/survey.h"

#include <math.h>
#include <stdlib.h>

enum { SHIFT = 200, N_PREDICTIONS = 4, STRIDE = 3, N_REPEATED = N_PREDICTIONS * STRIDE };

typedef struct {
    engram_engine *engine;
    engram_buffer passage;
    size_t n_vocab;
    float *direct; /* N_PREDICTIONS rows of logits */
} trial;

static engram_status start_trial(trial *t, engram_engine *engine, engram_error *err)
{
    *t = (trial){.engine = engine, .n_vocab = engram_model_n_vocab(engine->model)};
    t->direct = calloc(N_PREDICTIONS * t->n_vocab, sizeof *t->direct);
    if (!t->direct) return engram_fail_nomem(err);
    return engram_prompt_tokens(engine->model, "", engram_samples[0].passage, SIZE_MAX, &t->passage,
                                err);
}

static void free_trial(trial *t)
{
    engram_buffer_free(&t->passage);
    free(t->direct);
}

static double log_sum_exp(const float *logits, size_t n)
{
    double top = -INFINITY, sum = 0;
    for (size_t i = 0; i < n; i++) top = fmax(top, logits[i]);
    for (size_t i = 0; i < n; i++) sum += exp(logits[i] - top);
    return top + log(sum);
}

static double kl_divergence(const float *p, const float *q, size_t n)
{
    double p_total = log_sum_exp(p, n), q_total = log_sum_exp(q, n), sum = 0;
    for (size_t i = 0; i < n; i++) {
        double share = exp(p[i] - p_total);
        if (share != 0) sum += share * (p[i] - p_total - q[i] + q_total);
    }
    return sum;
}

/* The passage is begun again: predicting how it goes on takes the context, in its right order. The
 * predictions are noted if `divergence` is NULL, and otherwise compared with those noted. */
static engram_status predict(trial *t, engram_context *context, double *divergence,
                             engram_error *err)
{
    if (divergence) *divergence = 0;
    for (size_t i = 0; i < N_PREDICTIONS; i++) {
        engram_run next = {(const engram_token *)t->passage.data + i * STRIDE, STRIDE};
        engram_status st = engram_context_extend(context, next, true, err);
        if (st != ENGRAM_OK) return st;
        const float *logits = engram_context_logits(context);
        float *noted = t->direct + i * t->n_vocab;
        if (divergence)
            *divergence += kl_divergence(noted, logits, t->n_vocab) / N_PREDICTIONS;
        else
            memcpy(noted, logits, t->n_vocab * sizeof *noted);
    }
    return ENGRAM_OK;
}

/* ---- Prefixes ---- */

engram_status engram_measure_resuming(engram_engine *engine, engram_context *context,
                                      double *divergence, engram_error *err)
{
    trial t;
    engram_image image = {0};
    engram_prefix prefix = {0};
    engram_status st = start_trial(&t, engine, err);
    engram_run run = engram_run_of(&t.passage);
    run.n_tokens = engram_min(run.n_tokens, engram_context_n_cells(context) - N_REPEATED);
    engram_context_clear(context, 0);
    if (st == ENGRAM_OK) st = engram_context_extend(context, run, false, err);
    if (st == ENGRAM_OK) st = engram_context_get(context, 0, &image, err);
    if (st == ENGRAM_OK) st = predict(&t, context, NULL, err);

    if (st == ENGRAM_OK) st = engram_prefix_start(&prefix, context, run, 0, err);
    if (st == ENGRAM_OK) st = engram_prefix_cut_all(&prefix, context, &image, err);
    if (st == ENGRAM_OK) st = engram_prefix_restore(engine, &prefix, prefix.n_chunks, context, err);
    if (st == ENGRAM_OK) st = predict(&t, context, divergence, err);
    engram_prefix_free(&prefix);
    engram_image_free(&image);
    free_trial(&t);
    return st;
}

engram_status engram_need_resuming(engram_engine *engine, engram_context *context,
                                   engram_error *err)
{
    static const char label[] = "prefix self-test";
    if (!engram_context_pattern(context))
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                           "this model's KV cache has a layout unknown to Engram");
    engram_digest maker = engram_context_image_maker(context);
    if (engram_digest_equal(&maker, &engine->resumable)) return ENGRAM_OK;

    engram_digest key = engram_digest_chain(&maker, label, strlen(label));
    engram_buffer memo = {0};
    bool passes = false;
    engram_status st = ENGRAM_OK;
    if (engram_memo_get(&key, &memo))
        engram_splices_decode(memo.data, memo.size, &key, &passes, NULL);
    if (!passes) {
        double divergence = 0;
        st = engram_measure_resuming(engine, context, &divergence, err);
        if (st == ENGRAM_OK && !(divergence <= ENGRAM_MAX_RESUMING_DIVERGENCE))
            st = engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                             "this model does not go on as it should from KV that was restored");
        if (st == ENGRAM_OK) st = engram_splices_encode(true, &key, &memo, err);
        if (st == ENGRAM_OK) engram_memo_put(&key, &memo, &engine->memory->observer);
    }
    if (st == ENGRAM_OK) engine->resumable = maker;
    engram_buffer_free(&memo);
    return st;
}

/* ---- Passages ---- */

/* RoPE sees only distances, so starting the whole prompt later should change nothing. */
static engram_status read_from(const trial *t, size_t start, engram_context **context,
                               engram_state *state, engram_error *err)
{
    engram_run opening = engram_run_of(&t->engine->opening);
    size_t n_cells = opening.n_tokens + engram_n_tokens(&t->passage) + N_REPEATED;
    if (start + n_cells > engram_model_max_tokens(t->engine->model))
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                           "this model's context is too short to splice");
    engram_status st = engram_need_kv_context(t->engine, ENGRAM_FOR_READING, n_cells, context, err);
    if (st != ENGRAM_OK) return st;
    engram_context_clear(*context, start);
    st = engram_context_extend(*context, opening, false, err);
    if (st == ENGRAM_OK)
        st = engram_context_extend(*context, engram_run_of(&t->passage), false, err);
    return st == ENGRAM_OK ? engram_context_save(*context, start + opening.n_tokens, state, err)
                           : st;
}

engram_status engram_measure_splice(engram_engine *engine, double *divergence, engram_error *err)
{
    trial t;
    engram_context *context = NULL;
    engram_state state = {0};
    engram_held_list stored = {0};
    engram_status st = start_trial(&t, engine, err);
    if (st == ENGRAM_OK) st = engram_held_list_init(&stored, 1, err);
    if (st == ENGRAM_OK) st = read_from(&t, SHIFT, &context, &state, err);
    if (st == ENGRAM_OK)
        st = engram_held_make(engine, &engram_codec_f16, &state, stored.items, err);
    if (st == ENGRAM_OK) st = predict(&t, context, NULL, err);

    size_t n_more = engram_n_tokens(&t.passage) + N_REPEATED;
    if (st == ENGRAM_OK)
        st = engram_open_context(engine, ENGRAM_FOR_READING, n_more, &context, err);
    if (st == ENGRAM_OK)
        st = engram_held_restore(engine, context, &engine->opening_kv, &stored, err);
    if (st == ENGRAM_OK) st = predict(&t, context, divergence, err);
    engram_held_list_free(&stored);
    engram_state_free(&state);
    free_trial(&t);
    return st;
}

/* Reads the passage from `start`, and moves it to position 0. */
static engram_status read_and_move(const trial *t, size_t start, engram_state *out,
                                   engram_error *err)
{
    engram_context *context = NULL;
    engram_state state = {0};
    engram_held held = {0};
    engram_status st = read_from(t, start, &context, &state, err);
    if (st == ENGRAM_OK) st = engram_held_make(t->engine, &engram_codec_f16, &state, &held, err);
    if (st == ENGRAM_OK) st = engram_splice(&held.piece, 1, state.geometry, false, 1, out, err);
    engram_buffer_free(&held.made);
    engram_state_free(&state);
    return st;
}

engram_status engram_measure_key_drift(engram_engine *engine, double *drift, engram_error *err)
{
    trial t;
    engram_state states[2] = {0};
    engram_bank keys[2];
    engram_status st = start_trial(&t, engine, err);
    for (size_t i = 0; st == ENGRAM_OK && i < 2; i++) {
        st = read_and_move(&t, i * SHIFT, &states[i], err);
        if (st == ENGRAM_OK) engram_state_as_bank(&states[i], &keys[i]);
        keys[i].shape.n_sides = 1;
    }
    if (st == ENGRAM_OK && !engram_bank_distance(&keys[0], &keys[1], drift))
        st = engram_fail_nomem(err);
    engram_state_free(&states[0]);
    engram_state_free(&states[1]);
    free_trial(&t);
    return st;
}

engram_status engram_test_splicing(engram_engine *engine, bool *passes, engram_error *err)
{
    double divergence = INFINITY;
    engram_status st = ENGRAM_OK;
    if (!engine->geometry.recurrent) st = engram_measure_splice(engine, &divergence, err);
    *passes = st == ENGRAM_OK && divergence <= ENGRAM_MAX_DIVERGENCE;
    return st;
}

engram_status engram_test_searching(engram_engine *engine, bool *passes, engram_error *err)
{
    double drift = INFINITY;
    engram_status st = engram_measure_key_drift(engine, &drift, err);
    *passes = st == ENGRAM_OK && drift <= ENGRAM_MAX_KEY_DRIFT;
    return st;
}
