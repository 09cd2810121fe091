/* From a question's prompt to a context that has evaluated it, in one of three ways. */
#include "memory/question.h"

#include "memory/batch.h"
#include "memory/coding.h"
#include "memory/mend.h"
#include "memory/opening.h"
#include "memory/reader.h"
#include "memory/titles.h"

#include <stdlib.h>

static void count_tokens(engram_result *result, const engram_held_list *kv, bool at_hand)
{
    for (const engram_held *held = kv->items; held < kv->items + kv->n; held++) {
        bool restored = at_hand || held->made.size == 0;
        *(restored ? &result->n_restored : &result->n_evaluated) += (uint32_t)held->piece.n_tokens;
        if (restored) result->reading_ms += held->entry.cost_ms;
    }
}

/* ---- From a document's prefix ---- */

static engram_status restore_prefix(engram_question *q, engram_context **context, engram_error *err)
{
    engram_engine *engine = &q->memory->engine;
    engram_prefix *prefix = &q->prefix;
    engram_status st = engram_need_context(engine, ENGRAM_FOR_ANSWERING,
                                           engram_question_cells(q, 0), context, err);
    if (st == ENGRAM_OK)
        st = engram_prefix_obtain(engine, *context, engram_run_of(&q->prompt), q->document, prefix,
                                  err);
    if (st == ENGRAM_OK)
        st = engram_prefix_restore(engine, prefix, prefix->n_chunks, *context, err);
    if (st != ENGRAM_OK) return st;
    q->result->n_restored = (uint32_t)prefix->n_restored;
    q->result->n_evaluated = (uint32_t)(prefix->tokens.n_tokens - prefix->n_restored);
    q->result->reading_ms = prefix->reading_ms;
    return ENGRAM_OK;
}

/* ---- From passages, spliced ---- */

typedef struct {
    engram_engine *engine;
    engram_held *next; /* at or before the next that has no KV */
} gaps;

static engram_status fill_gap(size_t index, const engram_state *state, double cost_ms, void *user,
                              engram_error *err)
{
    (void)index;
    gaps *g = user;
    while (g->next->piece.n_tokens > 0) g->next++;
    g->next->entry.cost_ms = cost_ms;
    return engram_coding_make(g->engine, state, g->next, err);
}

/* Those that have no KV are read alone, as engram_read() would have read them, so but for rounding
 * the answer does not depend on what happens to be stored. */
static engram_status obtain_passages(engram_question *q, engram_error *err)
{
    const engram_digest *digests = q->digests.data;
    const size_t *lengths = q->lengths.data;
    const engram_token *tokens = (const engram_token *)q->prompt.data + q->n_opening;
    size_t n = q->lengths.size / sizeof *lengths, n_missing = 0;
    engram_run *missing = calloc(n + 1, sizeof *missing);

    engram_status st = missing ? engram_held_list_init(&q->kv, n, err) : engram_fail_nomem(err);
    for (size_t i = 0; st == ENGRAM_OK && i < n; tokens += lengths[i++]) {
        engram_held *held = &q->kv.items[i];
        held->entry = engram_passage_entry(&q->memory->engine, &digests[i]);
        st = engram_coding_fetch(&q->memory->engine, held, err);
        if (held->piece.n_tokens == 0) missing[n_missing++] = (engram_run){tokens, lengths[i]};
    }
    if (st == ENGRAM_OK)
        st = engram_read_alone(&q->memory->engine, missing, n_missing, fill_gap,
                               &(gaps){&q->memory->engine, q->kv.items}, err);
    free(missing);
    return st;
}

/* A model that leaves the searching to another reads just the passages that it is given. */
static engram_status check_splicing(engram_question *q, engram_error *err)
{
    engram_engine *engine = &q->memory->engine, *searcher = NULL;
    engram_status st = engram_find_searcher(q->memory, &searcher, err);
    if (st == ENGRAM_OK) st = engram_find_reader(engine, err);
    bool splices = engine->reader && engine->profile.splices;
    if (st == ENGRAM_OK && !engine->reader && searcher != engine)
        st = engram_find_if_splices(engine, &splices, err);

    const char *obstacle = NULL;
    if (!engine->reader && searcher == engine)
        obstacle = "this model has not read the store";
    else if (!splices)
        obstacle = "this model's KV cannot be spliced";
    else if (q->n_opening != engram_n_tokens(&engine->opening) ||
             memcmp(q->prompt.data, engine->opening.data, engine->opening.size) != 0)
        obstacle = "thinking changes the start of this model's prompt";
    if (st != ENGRAM_OK || !obstacle) return st;
    return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "%s", obstacle);
}

static engram_status splice_passages(engram_question *q, engram_context **context,
                                     engram_error *err)
{
    engram_engine *engine = &q->memory->engine;
    engram_status st = engram_need_kv_context(engine, ENGRAM_FOR_ANSWERING,
                                              engram_question_cells(q, 0), context, err);
    if (st == ENGRAM_OK) st = check_splicing(q, err);
    if (st == ENGRAM_OK) st = engram_need_opening(engine, err);
    if (st == ENGRAM_OK) st = obtain_passages(q, err);
    if (st == ENGRAM_OK) st = engram_restore_mended(engine, *context, &q->kv, err);
    if (st == ENGRAM_OK) st = engram_hide_repeated_titles(q, *context, err);
    if (st != ENGRAM_OK) return st;
    count_tokens(q->result, &engine->opening_kv, true);
    count_tokens(q->result, &q->kv, false);
    return ENGRAM_OK;
}

/* ---- From text ---- */

/* In one pass and with flash attention, as llama.cpp itself would. */
static engram_status reread(engram_question *q, engram_context **context, engram_error *err)
{
    engram_buffer all = {0};
    engram_buffer_put(&all, q->prompt.data, q->prompt.size);
    engram_buffer_put(&all, q->closing.data, q->closing.size);
    engram_status st = engram_buffer_status(&all, err);
    if (st == ENGRAM_OK)
        st = engram_need_context(&q->memory->engine, ENGRAM_FOR_PREFILL,
                                 engram_question_cells(q, 0), context, err);
    if (st == ENGRAM_OK) {
        engram_context_clear(*context, 0);
        st = engram_context_extend(*context, engram_run_of(&all), true, err);
    }
    q->result->n_evaluated = (uint32_t)engram_n_tokens(&all);
    engram_buffer_free(&all);
    return st;
}

engram_status engram_question_pose(engram_question *q, engram_context **out, engram_error *err)
{
    if (q->options.reread) return reread(q, out, err);

    engram_error cause;
    engram_status st =
        q->document ? restore_prefix(q, out, &cause) : splice_passages(q, out, &cause);
    if (st == ENGRAM_ERR_UNSUPPORTED) {
        engram_warn(&q->memory->observer, "%s; evaluating the text instead", cause.message);
        engram_prefix_free(&q->prefix);
        engram_held_list_free(&q->kv);
        engram_drop_context(&q->memory->engine, ENGRAM_FOR_ANSWERING);
        return reread(q, out, err);
    }
    if (st != ENGRAM_OK) return engram_fail(err, st, "%s", cause.message);
    q->result->n_evaluated += (uint32_t)engram_n_tokens(&q->closing);
    return engram_context_extend(*out, engram_run_of(&q->closing), true, err);
}

void engram_question_settle(engram_question *q)
{
    if (q->prefix.n_chunks > 0) engram_prefix_settle(&q->memory->engine, &q->prefix);
    if (q->kv.n > 0) engram_held_keep(&q->memory->engine, q->kv.items, q->kv.n);
}
