#include "store/sql.h"

#include <errno.h>

typedef struct {
    const char *sql;
    sqlite3_stmt *statement;
} prepared;

static int prepare(engram_store *store, const char *sql, sqlite3_stmt **out)
{
    const prepared *known = store->prepared.data;
    for (size_t i = 0; i < store->prepared.size / sizeof *known; i++) {
        if (known[i].sql != sql) continue;
        *out = known[i].statement;
        return SQLITE_OK;
    }
    prepared fresh = {sql, NULL};
    int code =
        sqlite3_prepare_v3(store->db, sql, -1, SQLITE_PREPARE_PERSISTENT, &fresh.statement, NULL);
    if (code != SQLITE_OK) return code;
    engram_buffer_put(&store->prepared, &fresh, sizeof fresh);
    if (store->prepared.failed) {
        store->prepared.failed = false;
        sqlite3_finalize(fresh.statement);
        return SQLITE_NOMEM;
    }
    *out = fresh.statement;
    return SQLITE_OK;
}

void engram_sql_finalise(engram_store *store)
{
    const prepared *known = store->prepared.data;
    for (size_t i = 0; i < store->prepared.size / sizeof *known; i++)
        sqlite3_finalize(known[i].statement);
    engram_buffer_free(&store->prepared);
}

static int bind(sqlite3_stmt *statement, int index, const sql_value *value)
{
    if (value->type == SQLITE_INTEGER) return sqlite3_bind_int64(statement, index, value->integer);
    if (value->tag)
        return sqlite3_bind_pointer(statement, index, (void *)value->bytes, value->tag, NULL);
    if (value->type == SQLITE_BLOB)
        return sqlite3_bind_blob64(statement, index, value->bytes, value->size, SQLITE_STATIC);
    return sqlite3_bind_text64(statement, index, value->bytes, value->size, SQLITE_STATIC,
                               SQLITE_UTF8);
}

sql_rows engram_sql_query(engram_store *store, const char *sql, const sql_value *args)
{
    sql_rows rows = {.store = store};
    errno = 0; /* for system_cause() */
    rows.code = prepare(store, sql, &rows.statement);
    int n = sqlite3_bind_parameter_count(rows.statement);
    for (int i = 0; rows.code == SQLITE_OK && args && i < n && args[i].type != 0; i++)
        rows.code = bind(rows.statement, i + 1, &args[i]);
    return rows;
}

bool engram_sql_next(sql_rows *rows)
{
    if (rows->code == SQLITE_OK || rows->code == SQLITE_ROW)
        rows->code = sqlite3_step(rows->statement);
    return rows->code == SQLITE_ROW;
}

engram_status engram_sql_end(sql_rows *rows, engram_status outcome, engram_error *err)
{
    bool fine = rows->code == SQLITE_OK || rows->code == SQLITE_ROW || rows->code == SQLITE_DONE;
    if (outcome == ENGRAM_OK && !fine) outcome = engram_sql_fail(rows->store, rows->code, err);
    if (rows->statement) {
        sqlite3_reset(rows->statement);
        sqlite3_clear_bindings(rows->statement);
    }
    return outcome;
}

engram_status engram_sql_scalar(engram_store *store, const char *sql, const sql_value *args,
                                int64_t *out, engram_error *err)
{
    sql_rows rows = engram_sql_query(store, sql, args);
    *out = engram_sql_next(&rows) ? sql_column_int(&rows, 0) : 0;
    return engram_sql_end(&rows, ENGRAM_OK, err);
}

engram_status engram_sql_run(engram_store *store, const char *sql, const sql_value *args,
                             engram_error *err)
{
    int64_t unused = 0;
    return engram_sql_scalar(store, sql, args, &unused, err);
}

engram_status engram_sql_run_all(engram_store *store, const char *const *sql, size_t n,
                                 const sql_value *args, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    for (size_t i = 0; st == ENGRAM_OK && i < n; i++) st = engram_sql_run(store, sql[i], args, err);
    return st;
}

engram_status engram_sql_script(engram_store *store, const char *sql, engram_error *err)
{
    errno = 0; /* for system_cause() */
    int code = sqlite3_exec(store->db, sql, NULL, NULL, NULL);
    return code == SQLITE_OK ? ENGRAM_OK : engram_sql_fail(store, code, err);
}

/* SQLite does not record why a commit failed, but errno still says if it was for want of room. */
static int system_cause(engram_store *store)
{
    bool no_room = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    return no_room ? errno : sqlite3_system_errno(store->db);
}

engram_status engram_sql_fail(engram_store *store, int code, engram_error *err)
{
    int cause = system_cause(store);
    const char *path = store->path, *detail = sqlite3_errmsg(store->db);
    switch (code & 0xFF) {
    case SQLITE_NOMEM: return engram_fail_nomem(err);
    case SQLITE_FULL: return engram_fail(err, ENGRAM_ERR_FULL, "%s: the disk is full", path);
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB: return engram_fail(err, ENGRAM_ERR_CORRUPT, "%s: %s", path, detail);
    case SQLITE_BUSY:
        if (engram_cancelled(store->observer)) return engram_poll(store->observer, err);
        return engram_fail(err, ENGRAM_ERR_IO, "%s: another process is writing to it", path);
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
        /* A journal that cannot be made is "not found", which must not pass for an empty store. */
        if (cause == 0 || cause == ENOENT) break;
        errno = cause;
        return engram_fail_errno(err, path);
    default: break;
    }
    return engram_fail(err, ENGRAM_ERR_IO, "%s: %s", path, detail);
}
