#include "store/sqlite/internal.h"

#include <errno.h>
#include <unistd.h>

typedef struct {
    const char *sql;
    sqlite3_stmt *statement;
} prepared;

static int prepare(sqlite_connection *c, const char *sql, sqlite3_stmt **out)
{
    const prepared *known = c->prepared.data;
    for (size_t i = 0; i < c->prepared.size / sizeof *known; i++) {
        if (known[i].sql != sql) continue;
        *out = known[i].statement;
        return SQLITE_OK;
    }
    prepared fresh = {sql, NULL};
    int code =
        sqlite3_prepare_v3(c->db, sql, -1, SQLITE_PREPARE_PERSISTENT, &fresh.statement, NULL);
    if (code != SQLITE_OK) return code;
    engram_buffer_put(&c->prepared, &fresh, sizeof fresh);
    if (c->prepared.failed) {
        c->prepared.failed = false;
        sqlite3_finalize(fresh.statement);
        return SQLITE_NOMEM;
    }
    *out = fresh.statement;
    return SQLITE_OK;
}

void engram_sqlite_finalise(sqlite_connection *c)
{
    engram_buffer *all = &c->prepared;
    const prepared *known = all->data;
    for (size_t i = 0; i < all->size / sizeof *known; i++) sqlite3_finalize(known[i].statement);
    engram_buffer_free(all);
}

static int bind(sqlite3_stmt *statement, int index, const sql_value *value)
{
    const sqlite_pointer *native = value->bytes;
    if (value->type == SQL_INTEGER) return sqlite3_bind_int64(statement, index, value->integer);
    if (value->type == SQL_NATIVE)
        return sqlite3_bind_pointer(statement, index, native->pointer, native->tag, NULL);
    if (value->type == SQL_BLOB)
        return sqlite3_bind_blob64(statement, index, value->bytes, value->size, SQLITE_STATIC);
    return sqlite3_bind_text64(statement, index, value->bytes, value->size, SQLITE_STATIC,
                               SQLITE_UTF8);
}

static void start(sql_rows *rows, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    errno = 0; /* for system_cause() */
    rows->code = prepare(sqlite_of(rows->store), sql, &statement);
    rows->statement = statement;
    int index = 1, n = sqlite3_bind_parameter_count(statement);
    if (rows->code == SQLITE_OK && rows->ids)
        rows->code = sqlite3_bind_int64(statement, index++, rows->ids[0]);
    for (const sql_value *arg = rows->args;
         rows->code == SQLITE_OK && index <= n && arg->type != SQL_END; arg++)
        rows->code = bind(statement, index++, arg);
}

static bool next(sql_rows *rows)
{
    while (rows->code == SQLITE_OK || rows->code == SQLITE_ROW) {
        rows->code = sqlite3_step(rows->statement);
        if (rows->code != SQLITE_DONE || rows->run + 1 == rows->n_runs) break;
        sqlite3_reset(rows->statement);
        rows->code = sqlite3_bind_int64(rows->statement, 1, rows->ids[++rows->run]);
    }
    return rows->code == SQLITE_ROW;
}

static engram_status finish(sql_rows *rows, engram_status outcome, engram_error *err)
{
    bool fine = rows->code == SQLITE_OK || rows->code == SQLITE_ROW || rows->code == SQLITE_DONE;
    if (outcome == ENGRAM_OK && !fine) outcome = engram_sqlite_fail(rows->store, rows->code, err);
    if (rows->statement) {
        /* Only this tells of a column that seemed empty for want of memory. */
        int code = sqlite3_reset(rows->statement);
        if (outcome == ENGRAM_OK && code != SQLITE_OK)
            outcome = engram_sqlite_fail(rows->store, code, err);
        sqlite3_clear_bindings(rows->statement);
    }
    rows->n_changed = (uint64_t)sqlite3_changes64(sqlite_of(rows->store)->db);
    return outcome;
}

static int64_t integer(const sql_rows *rows, int column)
{
    return sqlite3_column_int64(rows->statement, column);
}

static const char *text(const sql_rows *rows, int column)
{
    const unsigned char *value = sqlite3_column_text(rows->statement, column);
    return value ? (const char *)value : "";
}

static sql_value blob(const sql_rows *rows, int column)
{
    const void *bytes = sqlite3_column_blob(rows->statement, column);
    if (bytes) return sql_blob(bytes, (size_t)sqlite3_column_bytes(rows->statement, column));
    return sql_blob(sqlite3_column_type(rows->statement, column) == SQLITE_NULL ? NULL : "", 0);
}

static engram_status script(engram_store *store, const char *sql, engram_error *err)
{
    errno = 0; /* for system_cause() */
    int code = sqlite3_exec(sqlite_of(store)->db, sql, NULL, NULL, NULL);
    return code == SQLITE_OK ? ENGRAM_OK : engram_sqlite_fail(store, code, err);
}

static engram_status insert(engram_store *store, const char *sql, const sql_value *args,
                            int64_t *id, engram_error *err)
{
    engram_status st = engram_sql_run(store, sql, args, err);
    if (st == ENGRAM_OK) *id = sqlite3_last_insert_rowid(sqlite_of(store)->db);
    return st;
}

static engram_status scan(engram_store *store, const char *sql, sql_row_fn *visit, void *user,
                          engram_error *err)
{
    engram_status st = ENGRAM_OK;
    sql_rows rows = engram_sql_query(store, sql, NULL);
    while (st == ENGRAM_OK && next(&rows)) st = visit(&rows, user, err);
    return finish(&rows, st, err);
}

const engram_statement_ops engram_sqlite_statements = {start, next,   finish, integer, text,
                                                       blob,  script, insert, scan};

/* SQLite does not record why a commit failed, but errno still says if it was for want of room. */
static int system_cause(engram_store *store)
{
    bool no_room = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    return no_room ? errno : sqlite3_system_errno(sqlite_of(store)->db);
}

/* When SQLite cannot make a file it tries to read it, and reports only that. */
static bool takes_no_file(const engram_store *store)
{
    int fd = -1;
    if (!store->folder) return false;
    engram_status st = engram_file_nameless(store->folder, &fd, NULL);
    if (fd >= 0) close(fd);
    return st == ENGRAM_ERR_FULL;
}

engram_status engram_sqlite_fail(engram_store *store, int code, engram_error *err)
{
    if ((code & 0xFF) == SQLITE_NOMEM) return engram_fail_nomem(err);
    int cause = system_cause(store);
    if ((code & 0xFF) == SQLITE_CANTOPEN && takes_no_file(store)) code = SQLITE_FULL;
    const char *path = store->path, *detail = sqlite3_errmsg(sqlite_of(store)->db);
    switch (code & 0xFF) {
    case SQLITE_FULL: return engram_fail(err, ENGRAM_ERR_FULL, "%s: the disk is full", path);
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        store->is_damaged = true;
        return engram_fail(err, ENGRAM_ERR_CORRUPT, "%s: %s", path, detail);
    case SQLITE_BUSY: return engram_store_fail_busy(store, err);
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
