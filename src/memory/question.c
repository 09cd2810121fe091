/* From a question to its prompt. */
#include "memory/question.h"

#include "base/number.h"
#include "memory/lookup.h"
#include "memory/prompt.h"
#include "memory/result.h"
#include "memory/search.h"
#include "memory/stale.h"
#include "memory/whole.h"

enum {
    DEFAULT_K = 4,
    DEFAULT_MAX_TOKENS = 256,
    THINKING_MAX_TOKENS = 2048,
    MIN_ANSWER = 32 /* tokens that a prompt must leave free */
};

size_t engram_question_cells(const engram_question *q, size_t n_more)
{
    size_t n = engram_n_tokens(&q->prompt) + n_more + engram_n_tokens(&q->closing);
    return engram_min(n + q->options.max_tokens, q->memory->engine.max_tokens);
}

/* The most tokens that the prompt may have. */
static size_t room(const engram_question *q)
{
    size_t taken = engram_n_tokens(&q->closing) + engram_min(q->options.max_tokens, MIN_ANSWER);
    return q->memory->engine.max_tokens - engram_min(taken, q->memory->engine.max_tokens);
}

static engram_status too_long(const engram_question *q, const char *what, engram_error *err)
{
    return engram_fail(err, ENGRAM_ERR_LIMIT, "%s too long for a context of %zu tokens", what,
                       q->memory->engine.max_tokens);
}

engram_status engram_take_ask_options(const engram_ask_options *given, engram_ask_options *out,
                                      engram_error *err)
{
    engram_status st = engram_take_options(out, sizeof *out, given, err);
    if (out->max_tokens == 0)
        out->max_tokens = out->think ? THINKING_MAX_TOKENS : DEFAULT_MAX_TOKENS;
    if (out->seed == UINT32_MAX) out->seed--; /* to llama.cpp, that one means a random one */
    if (st == ENGRAM_OK && !(out->temperature >= 0 && out->temperature <= 100))
        return engram_fail(err, ENGRAM_ERR_INVALID, "the temperature must be from 0 to 100");
    return st;
}

engram_status engram_question_start(engram_question *q, const char *text,
                                    const engram_ask_options *options, engram_error *err)
{
    engram *memory = q->memory;
    const engram_ask_options *o = &q->options;
    engram_status st = engram_take_ask_options(options, &q->options, err);
    if (st == ENGRAM_OK) st = engram_clean_query(memory, text, &q->text, err);
    if (st == ENGRAM_OK) st = engram_prepare_search(memory, o->search, DEFAULT_K, &q->search, err);
    if (engram_has_upstream(memory)) return st;
    if (st == ENGRAM_OK) st = engram_need_model(&memory->engine, err);
    if (st == ENGRAM_OK)
        st = engram_prompt_frame(memory->engine.model, o->think, q->text.data, &q->prompt,
                                 &q->closing, err);
    q->n_opening = engram_n_tokens(&q->prompt);
    return st == ENGRAM_OK && q->n_opening >= room(q) ? too_long(q, "the question is", err) : st;
}

void engram_question_free(engram_question *q)
{
    engram_prefix_free(&q->prefix);
    engram_held_list_free(&q->kv);
    engram_buffer_free(&q->text);
    engram_buffer_free(&q->prompt);
    engram_buffer_free(&q->closing);
    engram_buffer_free(&q->digests);
    engram_buffer_free(&q->lengths);
}

static engram_status take_document(const engram_stored_document *document, void *user,
                                   engram_error *err)
{
    engram_question *q = user;
    engram_stored_passage whole = {
        .name = document->name,
        .space = document->space,
        .title = document->title,
        .metadata = document->metadata,
        .first_line = 1,
    };
    engram_buffer text = {0};
    engram_status st =
        engram_has_upstream(q->memory)
            ? engram_document_text(q->memory->store, document->id, &text, &whole.last_line, err)
            : engram_whole_tokens(&q->memory->engine, document, room(q), &q->prompt, &text,
                                  &whole.last_line, err);
    whole.text = engram_buffer_text(&text);
    if (st == ENGRAM_ERR_LIMIT)
        engram_error_set(err, st,
                         "%s is too long for a context of %zu tokens; ask without naming it, and "
                         "its best passages will be used",
                         document->name, q->memory->engine.max_tokens);
    if (st == ENGRAM_OK) st = engram_result_add(q->result, &whole, 0, err);
    if (st == ENGRAM_OK) st = engram_result_paginate(q->result, q->memory->store, &whole, err);
    if (st == ENGRAM_OK) engram_warn_if_stale(q->memory, document);
    q->document = document->id;
    engram_buffer_free(&text);
    return st;
}

engram_status engram_question_take_document(engram_question *q, engram_error *err)
{
    engram_store *store = q->memory->store;
    engram_status st = engram_store_begin(store, ENGRAM_TO_READ, err);
    if (st != ENGRAM_OK) return st;
    q->result->confidence =
        ENGRAM_CONFIDENCE_HIGH; /* in the choice of source, which was the caller's */
    q->result->probability = 1;
    st = engram_look_up(q->memory, q->options.document, q->search.space, false, take_document, q,
                        err);
    return engram_store_end(store, st, err);
}

/* Tokenises the hits, best first, for as long as they fit. */
static engram_status fit_hits(engram_question *q, engram_buffer *tokens, engram_buffer *ends,
                              engram_error *err)
{
    engram_result *result = q->result;
    for (size_t i = 0; i < result->n_hits; i++) {
        const engram_hit *hit = result->hits[i];
        engram_status st = engram_prompt_tokens(q->memory->engine.model, hit->title, hit->text,
                                                SIZE_MAX, tokens, err);
        if (st != ENGRAM_OK) return st;
        if (q->n_opening + engram_n_tokens(tokens) > room(q)) {
            if (i == 0) return too_long(q, "the question and the best passage are", err);
            engram_warn(&q->memory->observer, "only %zu of %zu passages fit the context", i,
                        result->n_hits);
            while (result->n_hits > i) engram_result_remove(result, result->n_hits - 1);
            break;
        }
        engram_buffer_put(ends, &(size_t){engram_n_tokens(tokens)}, sizeof(size_t));
    }
    return engram_buffer_status(ends, err);
}

engram_status engram_question_sift_hits(engram_question *q, engram_error *err)
{
    for (size_t i = q->result->n_hits; i-- > 0;)
        if (engram_result_repeats(q->result, i)) engram_result_remove(q->result, i);
    if (q->result->n_hits > 0) return ENGRAM_OK;
    return engram_fail(
        err, ENGRAM_ERR_NOT_FOUND, "no passage matches the question%s",
        q->result->stages & ENGRAM_STAGE_CONSTRAINTS ? ", leaving out what was marked wrong" : "");
}

engram_status engram_question_take_hits(engram_question *q, engram_error *err)
{
    engram_buffer tokens = {0}, ends = {0};
    engram_status st = engram_question_sift_hits(q, err);
    if (st == ENGRAM_OK) st = fit_hits(q, &tokens, &ends, err);

    /* A model heeds most what it read last, so the best passage goes there. */
    for (size_t i = ends.size / sizeof(size_t); st == ENGRAM_OK && i-- > 0;) {
        const size_t *end = ends.data;
        size_t first = i > 0 ? end[i - 1] : 0, length = end[i] - first;
        engram_buffer_put(&q->prompt, (engram_token *)tokens.data + first,
                          length * sizeof(engram_token));
        engram_buffer_put(&q->lengths, &length, sizeof length);
        engram_buffer_put(&q->digests, engram_hit_digest(q->result->hits[i]),
                          sizeof(engram_digest));
        if (q->prompt.failed || q->lengths.failed || q->digests.failed) st = engram_fail_nomem(err);
    }
    engram_buffer_free(&tokens);
    engram_buffer_free(&ends);
    return st;
}
