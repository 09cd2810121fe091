#include "store/search.h"

#include "store/fts.h"

#include <stdlib.h>

/* ?1 is the space, and ?2 the conditions, as a JSON array; either may be NULL. */
#define IN_SCOPE                                                                                   \
    " (?1 IS NULL OR (SELECT space FROM documents WHERE id = p.document) = ?1) AND"                \
    " (?2 IS NULL OR NOT EXISTS (SELECT 1 FROM json_each(?2) wanted WHERE NOT EXISTS"              \
    "   (SELECT 1 FROM fields WHERE document = p.document AND field = wanted.value)))"

static bool is_narrowed(const engram_scope *scope)
{
    return scope->space || scope->n_where > 0;
}

/* Leaves `json` empty, which binds as NULL, if there are no conditions. */
static void put_conditions(engram_buffer *json, const engram_scope *scope)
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
    put_conditions(&where, scope);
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
    engram_status st = scalar_in_scope(store, "SELECT 1 FROM passages p WHERE" IN_SCOPE " LIMIT 1",
                                       scope, &found, err);
    *out = found == 0;
    return st;
}

/* An FTS5 auxiliary function that lists the current row's terms. FTS5's own bm25() knows nothing of
 * a scope, and gives no weight to a word that is in half the passages: in a small store, most. */
static void collect(const Fts5ExtensionApi *api, Fts5Context *row, sqlite3_context *call,
                    int n_args, sqlite3_value **args)
{
    (void)n_args;
    engram_postings *postings = sqlite3_value_pointer(args[0], "engram_postings");
    int length = 0, code = postings ? api->xColumnSize(row, -1, &length) : SQLITE_MISUSE;
    if (code == SQLITE_OK && postings->list.size == 0) {
        sqlite3_int64 n_rows = 1, n_words = 0;
        code = api->xRowCount(row, &n_rows);
        if (code == SQLITE_OK) code = api->xColumnTotalSize(row, -1, &n_words);
        postings->n_passages = (uint64_t)n_rows;
        postings->mean_length = (double)n_words / (double)n_rows;
    }
    for (int term = 0, n = api->xPhraseCount(row); code == SQLITE_OK && term < n; term++) {
        engram_posting posting = {api->xRowid(row), (uint32_t)term, 0, (uint32_t)length};
        Fts5PhraseIter at;
        int column = -1, offset = 0;
        code = api->xPhraseFirst(row, term, &at, &column, &offset);
        for (; column >= 0; api->xPhraseNext(row, &at, &column, &offset)) posting.count++;
        if (posting.count > 0) engram_buffer_put(&postings->list, &posting, sizeof posting);
    }
    if (code != SQLITE_OK) sqlite3_result_error_code(call, code);
}

static engram_status register_collect(engram_store *store, engram_error *err)
{
    if (store->can_match) return ENGRAM_OK;
    fts5_api *fts5 = NULL;
    engram_status st = engram_fts_find(store, &fts5, err);
    if (!fts5) return st;
    int code = fts5->xCreateFunction(fts5, "collect", NULL, collect, NULL);
    store->can_match = code == SQLITE_OK;
    return store->can_match ? ENGRAM_OK : engram_sql_fail(store, code, err);
}

static void put_expression(engram_buffer *expression, const char *terms, size_t n_terms)
{
    for (size_t i = 0; i < n_terms; i++, terms++) {
        engram_buffer_puts(expression, i == 0 ? "\"" : " OR \"");
        for (; *terms != '\0'; terms++)
            engram_buffer_put(expression, *terms == '"' ? " " : terms, 1);
        engram_buffer_puts(expression, "\"");
    }
}

engram_status engram_store_match(engram_store *store, const engram_scope *scope, const char *terms,
                                 size_t n_terms, engram_postings *out, engram_error *err)
{
    static const char everywhere[] = "SELECT collect(terms, ?4) FROM terms WHERE terms MATCH ?3";
    static const char within[] = "SELECT collect(terms, ?4) FROM terms CROSS JOIN passages p"
                                 " ON p.id = terms.rowid WHERE terms MATCH ?3 AND" IN_SCOPE;
    bool narrowed = is_narrowed(scope);
    engram_buffer where = {0}, expression = {0};
    put_conditions(&where, scope);
    put_expression(&expression, terms, n_terms);

    engram_status st =
        where.failed || expression.failed ? engram_fail_nomem(err) : register_collect(store, err);
    if (st == ENGRAM_OK) {
        sql_rows rows = engram_sql_query(store, narrowed ? within : everywhere,
                                         SQL_ARGS(sql_text(scope->space), sql_text(where.data),
                                                  sql_text(expression.data),
                                                  sql_pointer(out, "engram_postings")));
        while (st == ENGRAM_OK && engram_sql_next(&rows)) st = engram_poll(store->observer, err);
        st = engram_sql_end(&rows, st == ENGRAM_OK ? engram_buffer_status(&out->list, err) : st,
                            err);
    }
    if (st == ENGRAM_OK && narrowed) {
        int64_t n = 0;
        st = scalar_in_scope(store, "SELECT count(*) FROM passages p WHERE" IN_SCOPE, scope, &n,
                             err);
        out->n_passages = (uint64_t)n;
    }
    engram_buffer_free(&where);
    engram_buffer_free(&expression);
    return st;
}

static engram_status visit_keys(sql_rows rows, engram_status st, engram_keys_fn *visit, void *user,
                                engram_error *err)
{
    while (st == ENGRAM_OK && engram_sql_next(&rows)) {
        engram_digest digest = sql_column_digest(&rows, 1);
        bool read = sqlite3_column_type(rows.statement, 2) != SQLITE_NULL;
        sql_value keys = sql_column_blob(&rows, 2);
        if (read && !keys.bytes) keys.bytes = ""; /* damaged, which is not the same as absent */
        st = visit(sql_column_int(&rows, 0), &digest, keys.bytes, keys.size, user, err);
    }
    return engram_sql_end(&rows, st, err);
}

engram_status engram_store_each_keys(engram_store *store, const engram_scope *scope, int64_t reader,
                                     engram_keys_fn *visit, void *user, engram_error *err)
{
    engram_buffer where = {0};
    put_conditions(&where, scope);
    sql_rows rows =
        engram_sql_query(store,
                         "SELECT p.id, digest, keys FROM passages p LEFT JOIN readings"
                         " ON passage = digest AND reader = ?3 WHERE" IN_SCOPE " ORDER BY p.id",
                         SQL_ARGS(sql_text(scope->space), sql_text(where.data), sql_int(reader)));
    engram_status st = visit_keys(rows, engram_buffer_status(&where, err), visit, user, err);
    engram_buffer_free(&where);
    return st;
}

engram_status engram_store_get_keys(engram_store *store, int64_t passage, int64_t reader,
                                    engram_keys_fn *visit, void *user, engram_error *err)
{
    sql_rows rows = engram_sql_query(store,
                                     "SELECT p.id, digest, keys FROM passages p JOIN readings"
                                     " ON passage = digest AND reader = ?2 WHERE p.id = ?1",
                                     SQL_ARGS(sql_int(passage), sql_int(reader)));
    return visit_keys(rows, ENGRAM_OK, visit, user, err);
}

static int compare_listed(const void *a, const void *b)
{
    const engram_listed_passage *left = a, *right = b;
    return (left->id > right->id) - (left->id < right->id);
}

#define LIST_PASSAGES                                                                              \
    "SELECT id, EXISTS (SELECT 1 FROM readings WHERE passage = digest AND reader = ?3)"            \
    " FROM passages p"

engram_status engram_store_list_passages(engram_store *store, const engram_scope *scope,
                                         int64_t reader, engram_buffer *out, engram_error *err)
{
    /* In order of digest, two indexes are walked side by side, and no text is touched. */
    static const char everywhere[] = LIST_PASSAGES " ORDER BY digest";
    static const char within[] = LIST_PASSAGES " WHERE" IN_SCOPE;
    engram_buffer where = {0};
    put_conditions(&where, scope);
    sql_rows rows =
        engram_sql_query(store, is_narrowed(scope) ? within : everywhere,
                         SQL_ARGS(sql_text(scope->space), sql_text(where.data), sql_int(reader)));
    while (!where.failed && engram_sql_next(&rows)) {
        engram_listed_passage passage = {sql_column_int(&rows, 0), sql_column_int(&rows, 1) != 0};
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
                                         " WHERE reader = ?1 ORDER BY passage LIMIT 64)",
                                         SQL_ARGS(sql_int(reader)), &mean, err);
    *out = (size_t)mean;
    return st;
}

engram_status engram_store_passages_of(engram_store *store, const engram_scope *scope,
                                       int64_t document, engram_buffer *out, engram_error *err)
{
    engram_buffer where = {0};
    put_conditions(&where, scope);
    sql_rows rows = engram_sql_query(
        store, "SELECT id FROM passages p WHERE document = ?3 AND" IN_SCOPE " ORDER BY ordinal",
        SQL_ARGS(sql_text(scope->space), sql_text(where.data), sql_int(document)));
    while (!where.failed && engram_sql_next(&rows))
        engram_buffer_put(out, &(int64_t){sql_column_int(&rows, 0)}, sizeof(int64_t));
    out->failed |= where.failed;
    engram_status st = engram_sql_end(&rows, engram_buffer_status(out, err), err);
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
