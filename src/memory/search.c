#include "memory/search.h"

#include "base/clock.h"
#include "base/utf8.h"
#include "memory/attend.h"
#include "memory/result.h"
#include "recall/rank.h"
#include "text/decode.h"

#include <stdlib.h>

enum { DEFAULT_K = 10 };

engram_status engram_clean_query(const engram *memory, const char *query, engram_buffer *out,
                                 engram_error *err)
{
    size_t n = query ? strlen(query) : 0;
    if (n > memory->max_query_bytes)
        return engram_fail(err, ENGRAM_ERR_LIMIT, "the query has %zu bytes, and the limit is %llu",
                           n, (unsigned long long)memory->max_query_bytes);
    if (n == 0 || query[strspn(query, " \t\r\n")] == '\0')
        return engram_fail(err, ENGRAM_ERR_INVALID, "the query is empty");
    if (!engram_utf8_valid(query))
        return engram_fail(err, ENGRAM_ERR_INVALID, "the query is not UTF-8");
    return engram_text_normalise(query, n, out, err);
}

engram_status engram_prepare_search(engram *memory, const engram_search_options *given,
                                    uint32_t default_k, engram_search_options *out,
                                    engram_error *err)
{
    engram_status st = engram_take_options(out, sizeof *out, given, err);
    if (st != ENGRAM_OK) return st;
    if (out->k == 0) out->k = default_k;
    if (out->by > ENGRAM_BY_ATTENTION)
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "there is no signal %u to search by",
                           out->by);
    for (size_t i = 0; i < out->n_where; i++)
        if (!strchr(out->where[i], '=') || !engram_utf8_valid(out->where[i]))
            return engram_fail(err, ENGRAM_ERR_INVALID, "the condition \"%s\" is not KEY=VALUE",
                               out->where[i]);

    bool empty = false;
    st = engram_need_store(memory, false, err);
    if (st == ENGRAM_OK)
        st = engram_store_scope_is_empty(memory->store, &(engram_scope){0}, &empty, err);
    return st == ENGRAM_OK && empty ? engram_fail_empty(memory, err) : st;
}

typedef struct {
    engram_result *result;
    float score;
} next_hit;

static engram_status add_hit(const engram_stored_passage *passage, void *user, engram_error *err)
{
    next_hit *next = user;
    return engram_result_add(next->result, passage, next->score, err);
}

static engram_status add_hits(engram_store *store, const engram_buffer *best, engram_result *result,
                              engram_error *err)
{
    const engram_scored *scored = best->data;
    engram_status st = ENGRAM_OK;
    for (size_t i = 0; st == ENGRAM_OK && i < best->size / sizeof *scored; i++)
        st = engram_store_get_passage(store, scored[i].passage, add_hit,
                                      &(next_hit){result, scored[i].score}, err);
    return st;
}

/* Runs inside one transaction, so that the words, the keys and the hits agree. */
static engram_status rank(engram *memory, const char *query, const engram_queries *queries,
                          const engram_scope *scope, const engram_search_options *options,
                          engram_result *result, engram_error *err)
{
    engram_buffer words = {0}, best = {0};
    float *attention = NULL;
    engram_status st = ENGRAM_OK;
    if (queries->n_tokens > 0) st = engram_attend_score(memory, scope, queries, &attention, err);
    result->by_attention = attention != NULL;
    result->by_words = options->by != ENGRAM_BY_ATTENTION;
    if (st == ENGRAM_OK && result->by_words)
        st = engram_score_words(memory->store, scope, query, &words, err);

    engram_signals signals = {result->by_words ? &words : NULL, attention, &memory->shelf};
    if (st == ENGRAM_OK && (signals.words || signals.attention))
        st = engram_rank_passages(&signals, options->k, &best, &result->confidence, err);
    if (st == ENGRAM_OK) st = add_hits(memory->store, &best, result, err);
    engram_buffer_free(&words);
    engram_buffer_free(&best);
    free(attention);
    return st;
}

static engram_status find_in(engram *memory, const char *query, const engram_scope *scope,
                             const engram_search_options *options, engram_result *result,
                             engram_error *err)
{
    engram_queries queries = {0};
    bool empty = false;
    engram_status st = engram_store_scope_is_empty(memory->store, scope, &empty, err);
    if (st == ENGRAM_OK && empty) {
        engram_warn(&memory->observer, "no document %s",
                    scope->n_where > 0 ? "meets those conditions" : "is in that space");
        return st;
    }

    if (st == ENGRAM_OK && options->by != ENGRAM_BY_WORDS)
        st =
            engram_attend_prepare(memory, query, options->by == ENGRAM_BY_ATTENTION, &queries, err);
    if (st == ENGRAM_OK) st = engram_store_begin(memory->store, ENGRAM_TO_READ, err);
    if (st == ENGRAM_OK) {
        st = rank(memory, query, &queries, scope, options, result, err);
        st = engram_store_end(memory->store, st, err);
        engram_attend_tidy(memory);
    }
    engram_queries_free(&queries);
    return st;
}

engram_status engram_find(engram *memory, const char *query, const engram_search_options *options,
                          engram_result *result, engram_error *err)
{
    double start = engram_now_ms() - memory->load_ms;
    engram_buffer where = {0};
    engram_status st = ENGRAM_OK;
    for (size_t i = 0; st == ENGRAM_OK && i < options->n_where; i++) {
        st = engram_text_normalise(options->where[i], strlen(options->where[i]), &where, err);
        engram_buffer_put(&where, "", 1);
    }
    engram_scope scope = {options->space, where.data, options->n_where};
    if (st == ENGRAM_OK) st = engram_buffer_status(&where, err);
    if (st == ENGRAM_OK) st = find_in(memory, query, &scope, options, result, err);
    engram_buffer_free(&where);
    result->search_ms = engram_now_ms() - memory->load_ms - start;
    return st;
}

engram_status engram_search(engram *memory, const char *query, const engram_search_options *options,
                            engram_result **out, engram_error *err)
{
    double start = engram_now_ms();
    engram_search_options o;
    engram_buffer clean = {0};
    engram_result *result = engram_result_create();
    engram_status st = result ? engram_enter(memory, err) : engram_fail_nomem(err);
    if (st == ENGRAM_OK) st = engram_clean_query(memory, query, &clean, err);
    if (st == ENGRAM_OK) st = engram_prepare_search(memory, options, DEFAULT_K, &o, err);
    if (st == ENGRAM_OK) st = engram_find(memory, clean.data, &o, result, err);
    engram_buffer_free(&clean);
    return engram_deliver(memory, st, start, result, out);
}

engram_status engram_deliver(engram *memory, engram_status outcome, double started,
                             engram_result *result, engram_result **out)
{
    *out = outcome == ENGRAM_OK ? result : NULL;
    if (*out) {
        result->load_ms = memory->load_ms;
        result->total_ms = engram_now_ms() - started;
    } else {
        engram_result_free(result);
    }
    return engram_leave(memory, outcome, NULL);
}
