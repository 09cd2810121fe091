#include "store/search.h"

#include "store/scope.h"

#include <stdlib.h>

void engram_scope_put_conditions(engram_buffer *json, const engram_scope *scope)
{
    const char *c = scope->where;
    for (size_t i = 0; i < scope->n_where; i++, c++) {
        engram_buffer_puts(json, i == 0 ? "[\"" : ",\"");
        for (; *c != '\0'; c++) {
            if ((unsigned char)*c < ' ' || *c == '"' || *c == '\\')
                engram_buffer_printf(json, "\\u%04x", (unsigned)*c);
            else
                engram_buffer_put(json, c, 1);
        }
        engram_buffer_puts(json, i + 1 == scope->n_where ? "\"]" : "\"");
    }
}

static engram_status scalar_in_scope(engram_store *store, const char *sql,
                                     const engram_scope *scope, int64_t *out, engram_error *err)
{
    engram_buffer where = {0};
    engram_scope_put_conditions(&where, scope);
    engram_status st = engram_buffer_status(&where, err);
    if (st == ENGRAM_OK)
        st = engram_sql_scalar(store, sql, SQL_ARGS(sql_text(scope->space), sql_text(where.data)),
                               out, err);
    engram_buffer_free(&where);
    return st;
}

engram_status engram_store_scope_is_empty(engram_store *store, const engram_scope *scope, bool *out,
                                          engram_error *err)
{
    int64_t found = 0;
    engram_status st = scalar_in_scope(
        store, SQL_SCOPED(store, "SELECT 1 FROM passages p WHERE", " LIMIT 1"), scope, &found, err);
    *out = found == 0;
    return st;
}

engram_status engram_store_match(engram_store *store, const engram_scope *scope, const char *terms,
                                 size_t n_terms, engram_postings *out, engram_error *err)
{
    engram_buffer where = {0};
    engram_scope_put_conditions(&where, scope);
    engram_status st = engram_buffer_status(&where, err);
    if (st == ENGRAM_OK)
        st =
            store->backend->words->match(store, scope->space, where.data, terms, n_terms, out, err);
    if (st == ENGRAM_OK && engram_scope_is_narrowed(scope)) {
        int64_t n = 0;
        st = scalar_in_scope(store, SQL_SCOPED(store, "SELECT count(*) FROM passages p WHERE", ""),
                             scope, &n, err);
        out->n_passages = (uint64_t)n;
    }
    engram_buffer_free(&where);
    return st;
}

engram_status engram_store_stem(engram_store *store, const engram_buffer *terms, engram_buffer *out,
                                engram_error *err)
{
    return store->backend->words->stem(store, terms, out, err);
}

static engram_status visit_keys(sql_rows rows, engram_status st, engram_keys_fn *visit, void *user,
                                engram_error *err)
{
    while (st == ENGRAM_OK && engram_sql_next(&rows)) {
        engram_digest digest = sql_column_digest(&rows, 1);
        sql_value keys = sql_column_blob(&rows, 2);
        st = visit(sql_column_int(&rows, 0), &digest, keys.bytes, keys.size, user, err);
    }
    return engram_sql_end(&rows, st, err);
}

engram_status engram_store_each_keys(engram_store *store, const engram_scope *scope, int64_t reader,
                                     engram_keys_fn *visit, void *user, engram_error *err)
{
    engram_buffer where = {0};
    engram_scope_put_conditions(&where, scope);
    sql_rows rows =
        engram_sql_query(store,
                         SQL_SCOPED(store,
                                    "SELECT p.id, digest, keys FROM passages p LEFT JOIN readings"
                                    " ON passage = digest AND reader = ?3 WHERE",
                                    " ORDER BY p.id"),
                         SQL_ARGS(sql_text(scope->space), sql_text(where.data), sql_int(reader)));
    engram_status st = visit_keys(rows, engram_buffer_status(&where, err), visit, user, err);
    engram_buffer_free(&where);
    return st;
}

engram_status engram_store_get_keys_of(engram_store *store, const int64_t *passages, size_t n,
                                       int64_t reader, engram_keys_fn *visit, void *user,
                                       engram_error *err)
{
    const sql_value *args = SQL_ARGS(sql_int(reader));
    sql_rows rows = engram_sql_query_each(store,
                                          "SELECT p.id, digest, keys FROM passages p JOIN readings"
                                          " ON passage = digest AND reader = ?2 WHERE p.id = ?1",
                                          passages, n, args);
    return visit_keys(rows, ENGRAM_OK, visit, user, err);
}

static int compare_listed(const void *a, const void *b)
{
    const engram_listed_passage *left = a, *right = b;
    return (left->id > right->id) - (left->id < right->id);
}

#define LIST_PASSAGES                                                                              \
    "SELECT id, digest, EXISTS (SELECT 1 FROM readings WHERE passage = digest AND reader = ?3)"    \
    " FROM passages p"

engram_status engram_store_list_passages(engram_store *store, const engram_scope *scope,
                                         int64_t reader, engram_buffer *out, engram_error *err)
{
    /* In order of digest, two indexes are walked side by side, and no text is touched. */
    static const char everywhere[] = LIST_PASSAGES " ORDER BY digest";
    const char *within = SQL_SCOPED(store, LIST_PASSAGES " WHERE", "");
    engram_buffer where = {0};
    engram_scope_put_conditions(&where, scope);
    sql_rows rows =
        engram_sql_query(store, engram_scope_is_narrowed(scope) ? within : everywhere,
                         SQL_ARGS(sql_text(scope->space), sql_text(where.data), sql_int(reader)));
    while (!where.failed && engram_sql_next(&rows)) {
        engram_listed_passage passage = {sql_column_int(&rows, 0), 0,
                                         sql_column_int(&rows, 2) != 0};
        engram_digest digest = sql_column_digest(&rows, 1);
        memcpy(&passage.mark, digest.bytes, sizeof passage.mark);
        engram_buffer_put(out, &passage, sizeof passage);
    }
    out->failed |= where.failed;
    engram_status st = engram_sql_end(&rows, engram_buffer_status(out, err), err);
    if (st == ENGRAM_OK && out->size > 0)
        qsort(out->data, out->size / sizeof(engram_listed_passage), sizeof(engram_listed_passage),
              compare_listed);
    engram_buffer_free(&where);
    return st;
}

engram_status engram_store_mean_tokens(engram_store *store, int64_t reader, size_t *out,
                                       engram_error *err)
{
    /* The first by digest are a fair sample. */
    int64_t mean = 0;
    engram_status st = engram_sql_scalar(store,
                                         "SELECT avg(n_tokens) FROM (SELECT n_tokens FROM readings"
                                         " WHERE reader = ?1 ORDER BY passage LIMIT 64) AS sample",
                                         SQL_ARGS(sql_int(reader)), &mean, err);
    *out = (size_t)mean;
    return st;
}

engram_status engram_store_passages_of(engram_store *store, const engram_scope *scope,
                                       int64_t document, engram_buffer *out, engram_error *err)
{
    engram_buffer where = {0};
    engram_scope_put_conditions(&where, scope);
    sql_rows rows = engram_sql_query(
        store,
        SQL_SCOPED(store, "SELECT id FROM passages p WHERE document = ?3 AND", " ORDER BY ordinal"),
        SQL_ARGS(sql_text(scope->space), sql_text(where.data), sql_int(document)));
    engram_status st = where.failed ? engram_sql_end(&rows, engram_fail_nomem(err), err)
                                    : engram_sql_collect_ids(rows, out, err);
    engram_buffer_free(&where);
    return st;
}

engram_status engram_store_has_keys(engram_store *store, bool *out, engram_error *err)
{
    int64_t found = 0;
    engram_status st = engram_sql_scalar(store, "SELECT 1 FROM readings WHERE n_tokens > 0 LIMIT 1",
                                         NULL, &found, err);
    *out = found != 0;
    return st;
}
