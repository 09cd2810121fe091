#include "memory/search.h"

#include "base/clock.h"
#include "base/utf8.h"
#include "memory/explain.h"
#include "memory/inquiry.h"
#include "memory/result.h"
#include "store/printers.h"
#include "store/readings.h"
#include "text/decode.h"

enum { DEFAULT_K = 10, ALL_STAGES = 2 * ENGRAM_STAGE_METADATA - 1 };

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

static engram_status fail_without_text(engram *memory, engram_error *err)
{
    engram_buffer printers = {0};
    engram_status st = engram_store_get_printers(memory->store, &printers, err);
    bool has_imports = printers.size > 0;
    engram_buffer_free(&printers);
    if (st != ENGRAM_OK) return st;
    if (!has_imports) return engram_fail_empty(memory, err);
    return engram_fail(err, ENGRAM_ERR_NOT_FOUND,
                       "the store in %s has no text, and only imported fingerprints: `engram "
                       "similar` compares those",
                       memory->folder);
}

engram_status engram_take_search_options(const engram_search_options *given,
                                         engram_search_options *out, engram_error *err)
{
    engram_status st = engram_take_options(out, sizeof *out, given, err);
    if (st != ENGRAM_OK) return st;
    if ((unsigned)out->by > ENGRAM_BY_EMBEDDING)
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "there is no signal %u to search by",
                           out->by);
    if ((out->with | out->without) & ~(uint32_t)ALL_STAGES)
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "there are no such stages of a search");
    if (out->without & ENGRAM_STAGE_SEARCH)
        return engram_fail(err, ENGRAM_ERR_INVALID, "a search cannot be without searching");
    for (size_t i = 0; i < out->n_where; i++)
        if (!strchr(out->where[i], '=') || !engram_utf8_valid(out->where[i]))
            return engram_fail(err, ENGRAM_ERR_INVALID, "the condition \"%s\" is not KEY=VALUE",
                               out->where[i]);
    return ENGRAM_OK;
}

engram_status engram_prepare_search(engram *memory, const engram_search_options *given,
                                    uint32_t default_k, engram_search_options *out,
                                    engram_error *err)
{
    engram_status st = engram_take_search_options(given, out, err);
    if (out->k == 0) out->k = default_k;
    bool empty = false;
    if (st == ENGRAM_OK) st = engram_need_store(memory, false, err);
    if (st == ENGRAM_OK)
        st = engram_store_scope_is_empty(memory->store, &(engram_scope){0}, &empty, err);
    return st == ENGRAM_OK && empty ? fail_without_text(memory, err) : st;
}

typedef struct {
    engram_result *result;
    engram_store *store;
    float score;
} next_hit;

static engram_status add_hit(const engram_stored_passage *passage, void *user, engram_error *err)
{
    next_hit *next = user;
    engram_status st = engram_result_add(next->result, passage, next->score, err);
    return st == ENGRAM_OK ? engram_result_paginate(next->result, next->store, passage, err) : st;
}

static engram_status report(engram *memory, const engram_ranking *r, engram_result *result,
                            engram_error *err)
{
    float *const *parts = r->field.parts;
    result->by_words = parts[ENGRAM_PART_WORDS] != NULL;
    result->by_attention = parts[ENGRAM_PART_ATTENTION] != NULL;
    result->by_fingerprint = parts[ENGRAM_PART_FINGERPRINT] != NULL;
    result->by_embedding = parts[ENGRAM_PART_EMBEDDING] != NULL;
    result->stages = r->stages;
    result->confidence = r->judgement.level;
    result->probability = r->judgement.probability;
    result->margin = r->evidence.score - r->evidence.rival;
    result->n_examined = r->n_examined;

    const engram_match *best = r->best.data;
    engram_status st = ENGRAM_OK;
    for (size_t i = 0; st == ENGRAM_OK && i < engram_n_matches(&r->best); i++) {
        st = engram_store_get_passage(memory->store, r->field.ids[best[i].row], add_hit,
                                      &(next_hit){result, memory->store, best[i].score}, err);
        if (st == ENGRAM_OK && r->options->explain && result->n_hits > i)
            st = engram_explain(memory, r, best[i].row, result, err);
    }
    return st;
}

/* Makes the passages unread, so that the next reading mends them. */
static void drop_damaged(engram_store *store, int64_t reader, engram_buffer *damaged)
{
    const engram_digest *digests = damaged->data;
    if (damaged->size == 0 || !reader ||
        engram_store_begin(store, ENGRAM_TO_WRITE_NOW, NULL) != ENGRAM_OK)
        return; /* the next search will try again */
    engram_status st = ENGRAM_OK;
    for (size_t i = 0; st == ENGRAM_OK && i < damaged->size / sizeof *digests; i++)
        st = engram_store_drop_reading(store, reader, &digests[i], NULL);
    if (engram_store_end(store, st, NULL) == ENGRAM_OK) engram_buffer_free(damaged);
}

/* A store of version 2 has no value codes until a reading has added them all. */
static void warn_if_partly_read(engram *memory, const engram_ranking *r)
{
    const engram_shelf *shelf = &memory->shelf;
    size_t n_coded =
        shelf->values.index.n_passages + shelf->values.damaged.size / sizeof(engram_digest);
    if (n_coded >= r->n_examined || engram_digest_equal(&shelf->contents, &memory->warned_of_shelf))
        return;
    memory->warned_of_shelf = shelf->contents;
    engram_warn(&memory->observer,
                "%s passages are only partly read, and are searched without their values: run "
                "`engram read`",
                n_coded > 0 ? "some" : "the");
}

static void tidy(engram *memory, const engram_clues *clues)
{
    engram_store *store = memory->store;
    drop_damaged(store, clues->sketcher.reader, &memory->shelf.keys.damaged);
    drop_damaged(store, clues->sketcher.lens_reader, &memory->shelf.values.damaged);
    drop_damaged(store, clues->fingerprint.source.reader, &memory->fingerprints.damaged);
    drop_damaged(store, clues->embedding.source.reader, &memory->embeddings.damaged);
}

engram_ranking engram_start_ranking(engram *memory, const engram_clues *clues,
                                    const engram_scope *scope, const engram_search_options *options)
{
    return (engram_ranking){.clues = clues,
                            .options = options,
                            .scope = scope,
                            .store = memory->store,
                            .observer = &memory->observer,
                            .n_threads = memory->n_threads,
                            .shelf = &memory->shelf,
                            .fingerprints = &memory->fingerprints,
                            .embeddings = &memory->embeddings};
}

static engram_status find_in(engram *memory, const char *query, const engram_scope *scope,
                             const engram_search_options *options, engram_result *result,
                             engram_error *err)
{
    bool empty = false;
    engram_status st = engram_store_scope_is_empty(memory->store, scope, &empty, err);
    if (st == ENGRAM_OK && empty) {
        engram_warn(&memory->observer, "no document %s",
                    scope->n_where > 0 ? "meets those conditions" : "is in that space");
        return st;
    }

    engram_clues clues = {.text = query};
    engram_ranking ranking = engram_start_ranking(memory, &clues, scope, options);
    double start = engram_now_ms() - memory->load_ms;
    if (st == ENGRAM_OK) st = engram_inquire(memory, options->by, &clues, err);
    result->query_ms = engram_now_ms() - memory->load_ms - start;
    if (st == ENGRAM_OK) st = engram_store_begin(memory->store, ENGRAM_TO_READ, err);
    if (st == ENGRAM_OK) {
        st = engram_rank(&ranking, err);
        if (st == ENGRAM_OK) warn_if_partly_read(memory, &ranking);
        if (st == ENGRAM_OK) st = report(memory, &ranking, result, err);
        st = engram_store_end(memory->store, st, err);
        tidy(memory, &clues);
    }
    engram_ranking_free(&ranking);
    engram_clues_free(&clues);
    return st;
}

static engram_status find(engram *memory, const char *query, const engram_search_options *options,
                          bool bars_hearsay, engram_result *result, engram_error *err)
{
    double start = engram_now_ms() - memory->load_ms;
    engram_buffer where = {0};
    engram_status st = ENGRAM_OK;
    for (size_t i = 0; st == ENGRAM_OK && i < options->n_where; i++) {
        st = engram_text_normalise(options->where[i], strlen(options->where[i]), &where, err);
        engram_buffer_put(&where, "", 1);
    }
    engram_scope scope = {options->space, where.data, options->n_where, bars_hearsay};
    if (st == ENGRAM_OK) st = engram_buffer_status(&where, err);
    if (st == ENGRAM_OK) st = find_in(memory, query, &scope, options, result, err);
    engram_buffer_free(&where);
    result->search_ms = engram_now_ms() - memory->load_ms - start;
    return st;
}

engram_status engram_find(engram *memory, const char *query, const engram_search_options *options,
                          engram_result *result, engram_error *err)
{
    return find(memory, query, options, false, result, err);
}

engram_status engram_find_sources(engram *memory, const char *question,
                                  const engram_search_options *options, engram_result *result,
                                  engram_error *err)
{
    return find(memory, question, options, !options->space && options->n_where == 0, result, err);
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
