/* From a question's prompt to a context that has evaluated it, in one of three ways. */
#include "memory/question.h"

#include "memory/batch.h"
#include "memory/mend.h"
#include "memory/opening.h"
#include "memory/reader.h"
#include "memory/titles.h"

#include <stdlib.h>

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

static engram_status obtain_passages(engram_question *q, engram_error *err)
{
    const size_t *lengths = q->lengths.data;
    const engram_token *tokens = (const engram_token *)q->prompt.data + q->n_opening;
    size_t n = q->lengths.size / sizeof *lengths;
    engram_run *runs = calloc(n + 1, sizeof *runs);
    if (!runs) return engram_fail_nomem(err);
    for (size_t i = 0; i < n; tokens += lengths[i++]) runs[i] = (engram_run){tokens, lengths[i]};
    engram_status st =
        engram_obtain_passages(&q->memory->engine, q->digests.data, runs, n, &q->kv, err);
    free(runs);
    return st;
}

static engram_status hide_repeated_titles(const engram_question *q, engram_context *context,
                                          engram_error *err)
{
    const size_t *lengths = q->lengths.data;
    const engram_hit *const *hits = q->result->hits; /* the best is last in the prompt */
    size_t n = q->result->n_hits, first = q->n_opening;
    engram_status st = ENGRAM_OK;
    for (size_t i = 1; st == ENGRAM_OK && i < n; i++) {
        first += lengths[i - 1];
        engram_run passage = {(const engram_token *)q->prompt.data + first, lengths[i]};
        st = engram_hide_repeated_title(q->memory->engine.model, hits[n - i], hits[n - 1 - i],
                                        passage, first, context, err);
    }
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
    if (st == ENGRAM_OK) st = hide_repeated_titles(q, *context, err);
    if (st != ENGRAM_OK) return st;
    engram_count_held(q->result, &engine->opening_kv, true);
    engram_count_held(q->result, &q->kv, false);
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
