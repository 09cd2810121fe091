/* Statements with bound arguments and one place to check for failure. Private to store/.
 *
 * They are written in what SQLite and PostgreSQL both accept, with ?1 for a parameter. So there is
 * no INSERT OR REPLACE or iif(), a truth is not a number, a subquery in FROM has a name, and rows
 * have no order unless they are given one. */
#ifndef ENGRAM_STORE_SQL_H
#define ENGRAM_STORE_SQL_H

#include "store/backend.h"

/* With sql_path() as ?2: `path` is that, or lies under it. '0' follows '/', so an index can help.
 */
#define SQL_PATH_UNDER                                                                             \
    " path >= ?2 AND path < ?2 || '0' AND path != '' AND (path = ?2 OR path >= ?2 || '/')"

static inline sql_value sql_path(const char *path)
{
    return sql_text(strcmp(path, "/") == 0 ? "" : path);
}

/* Settings are text to PostgreSQL. */
#define SQL_SETTING(name) "(SELECT CAST(value AS BIGINT) FROM settings WHERE name = " name ")"
#define SQL_OR_SET " ON CONFLICT(name) DO UPDATE SET value = excluded.value"

/* For the few statements in which the dialects differ. */
static inline const char *sql_either(const engram_store *store, const char *sqlite,
                                     const char *postgres)
{
    return store->backend->dialect == SQL_SQLITE ? sqlite : postgres;
}

/*     sql_rows rows = engram_sql_query(store, "SELECT ...", SQL_ARGS(...));
 *     while (engram_sql_next(&rows)) ...;
 *     return engram_sql_end(&rows, status_so_far, err);
 *
 * `sql` is a string constant, prepared once. It must not already be running. `args` may be NULL. */
sql_rows engram_sql_query(engram_store *store, const char *sql, const sql_value *args);

/* Runs it with each of n ids as ?1, and `args` from ?2 on. A server is not waited for in between.
 */
sql_rows engram_sql_query_each(engram_store *store, const char *sql, const int64_t *ids, size_t n,
                               const sql_value *args);

bool engram_sql_next(sql_rows *rows);

/* Returns `outcome` if that is a failure, and otherwise the statement's own. */
engram_status engram_sql_end(sql_rows *rows, engram_status outcome, engram_error *err);

engram_status engram_sql_run(engram_store *store, const char *sql, const sql_value *args,
                             engram_error *err);

/* Runs n statements in turn, with the same arguments. */
engram_status engram_sql_run_all(engram_store *store, const char *const *sql, size_t n,
                                 const sql_value *args, engram_error *err);

/* The first column of the first row; 0 if there is none. */
engram_status engram_sql_scalar(engram_store *store, const char *sql, const sql_value *args,
                                int64_t *out, engram_error *err);

/* Ends a query, and appends its first column to `ids`, as int64_t. */
engram_status engram_sql_collect_ids(sql_rows rows, engram_buffer *ids, engram_error *err);

/* These two do without RETURNING, with which SQLite would flush the word index at every row. The
 * first says whether any row changed, and the second gives the `id` of the one row inserted. */
engram_status engram_sql_change(engram_store *store, const char *sql, const sql_value *args,
                                bool *changed, engram_error *err);
engram_status engram_sql_insert(engram_store *store, const char *sql, const sql_value *args,
                                int64_t *id, engram_error *err);

/* Statements that run once, and are not kept. */
engram_status engram_sql_script(engram_store *store, const char *sql, engram_error *err);

/* Visits more rows than memory might hold, inside a transaction. Scans do not nest. */
engram_status engram_sql_scan(engram_store *store, const char *sql, sql_row_fn *visit, void *user,
                              engram_error *err);

/* Columns of the current row, borrowed until the next. NULL is 0, "" or a NULL pointer. */
static inline int64_t sql_column_int(const sql_rows *rows, int column)
{
    return rows->store->backend->statements->integer(rows, column);
}

static inline uint64_t sql_column_size(const sql_rows *rows, int column)
{
    return (uint64_t)sql_column_int(rows, column);
}

static inline const char *sql_column_text(const sql_rows *rows, int column)
{
    return rows->store->backend->statements->text(rows, column);
}

static inline sql_value sql_column_blob(const sql_rows *rows, int column)
{
    return rows->store->backend->statements->blob(rows, column);
}

static inline engram_digest sql_value_digest(sql_value value)
{
    engram_digest digest = {0};
    if (value.size == sizeof digest) memcpy(&digest, value.bytes, sizeof digest);
    return digest;
}

static inline engram_digest sql_column_digest(const sql_rows *rows, int column)
{
    return sql_value_digest(sql_column_blob(rows, column));
}

#endif
