#include "memory/attend.h"

#include "base/number.h"
#include "memory/prefix.h"
#include "memory/reader.h"
#include "store/readings.h"

#include <stdlib.h>

/* The scan's cost grows with the query, and the heads were chosen on single sentences. */
enum { MAX_QUERY_TOKENS = 256 };

static engram_status read_query(engram *memory, const char *query, engram_queries *queries,
                                engram_error *err)
{
    engram_engine *engine = &memory->engine;
    engram_buffer tokens = {0};
    engram_model_tokenise(engine->model, query, strlen(query), MAX_QUERY_TOKENS, &tokens);
    if (engram_n_tokens(&tokens) > MAX_QUERY_TOKENS)
        engram_warn(&memory->observer, "attention takes in only the query's first %d tokens",
                    MAX_QUERY_TOKENS);
    queries->n_tokens = engram_min(engram_n_tokens(&tokens), MAX_QUERY_TOKENS);

    engram_context *context = NULL;
    engram_status st = engram_buffer_status(&tokens, err);
    if (st == ENGRAM_OK && queries->n_tokens > 0) {
        st = engram_profile_want(&engine->profile, &engine->geometry, queries)
                 ? engram_open_context(engine, ENGRAM_FOR_ANSWERING, queries->n_tokens, &context,
                                       err)
                 : engram_fail_nomem(err);
        if (st == ENGRAM_OK) st = engram_context_queries(context, tokens.data, queries, err);
    }
    engram_buffer_free(&tokens);
    return st;
}

static engram_status prepare(engram *memory, const char *query, engram_queries *queries,
                             engram_error *err)
{
    engram_engine *engine = &memory->engine;
    engram_context *context = NULL;
    engram_status st = engram_need_context(engine, ENGRAM_FOR_ANSWERING, 1, &context, err);
    if (st == ENGRAM_OK) st = engram_find_reader(engine, err);
    if (st != ENGRAM_OK) return st;
    if (engine->reader && engine->profile.splices) return read_query(memory, query, queries, err);
    return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "%s has %s", (const char *)engine->name.data,
                       engine->reader || !engine->has_geometry
                           ? "no attention that Engram can search by"
                           : "not read this store");
}

engram_status engram_attend_prepare(engram *memory, const char *query, bool required,
                                    engram_queries *queries, engram_error *err)
{
    bool any = false;
    engram_status st = engram_store_has_readings(memory->store, 0, &any, err);
    if (st != ENGRAM_OK || (!any && !required)) return st;
    if (!any)
        return engram_fail(err, ENGRAM_ERR_NOT_FOUND,
                           "no model has read this store yet, so it can "
                           "only be searched by words");

    engram_error cause;
    st = prepare(memory, query, queries, &cause);
    if (st == ENGRAM_OK) return st;
    engram_queries_free(queries);
    /* Words still work without a model, unless it was asked for by name. */
    bool named = memory->chosen[ENGRAM_CHOICE_MODEL] && !memory->engine.model;
    if (required || named || st == ENGRAM_ERR_CANCELLED || st == ENGRAM_ERR_NOMEM)
        return engram_fail(err, st, "%s", cause.message);
    engram_warn(&memory->observer, "%s; searching by words alone", cause.message);
    return ENGRAM_OK;
}

engram_status engram_attend_score(engram *memory, const engram_scope *scope,
                                  const engram_queries *queries, float **scores, engram_error *err)
{
    engram_engine *engine = &memory->engine;
    engram_shelf *shelf = &memory->shelf;
    bool loaded = false;
    *scores = NULL;
    engram_status st = engram_shelf_stock(shelf, memory->store, scope, engine->reader,
                                          &engine->profile, &loaded, err);
    if (st != ENGRAM_OK) return st;

    size_t n_read = shelf->index.n_passages, n = engram_shelf_count(shelf);
    if (loaded && shelf->damaged.size > 0)
        engram_warn(&memory->observer,
                    "some search keys are damaged; their passages count as unread");
    if (loaded && n_read < n)
        engram_warn(&memory->observer,
                    "%zu of %zu passages are unread, and only their words can find them",
                    n - n_read, n);
    if (n_read == 0) return ENGRAM_OK;
    *scores = calloc(n_read, sizeof **scores);
    if (!*scores) return engram_fail_nomem(err);
    return engram_key_index_attend(&shelf->index, &engine->geometry, queries, memory->n_threads,
                                   *scores, err);
}

void engram_attend_tidy(engram *memory)
{
    engram_buffer *damaged = &memory->shelf.damaged;
    const engram_digest *digests = damaged->data;
    if (damaged->size == 0 ||
        engram_store_begin(memory->store, ENGRAM_TO_WRITE_NOW, NULL) != ENGRAM_OK)
        return; /* the next search will try again */
    engram_status st = ENGRAM_OK;
    for (size_t i = 0; st == ENGRAM_OK && i < damaged->size / sizeof *digests; i++)
        st = engram_store_drop_reading(memory->store, memory->engine.reader, &digests[i], NULL);
    if (engram_store_end(memory->store, st, NULL) == ENGRAM_OK) engram_buffer_free(damaged);
}
