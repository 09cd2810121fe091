/* Statements with bound arguments and one place to check for failure. Private to store/. */
#ifndef ENGRAM_STORE_SQL_H
#define ENGRAM_STORE_SQL_H

#include "store/store.h"

#include <sqlite3.h>
#include <string.h>

struct engram_store {
    sqlite3 *db;
    char *folder, *path;
    engram_lexicon lexicon;
    const engram_observer *observer;
    engram_buffer prepared; /* each statement, beside the address of its text */
    uint64_t budget;        /* overriding the stored one, unless 0 */
    int depth;              /* of transactions */
    bool patient;           /* whether to wait long for another writer */
    bool can_match;         /* whether search.c has given FTS5 its function */
    bool outdated;          /* whether it awaits an upgrade, for want of room or of rights */
    bool searchable_changed;
};

typedef struct {
    int type; /* SQLITE_INTEGER and so on; 0 ends a list */
    int64_t integer;
    const void *bytes;
    size_t size;
    const char *tag;
} sql_value;

static inline sql_value sql_int(int64_t value)
{
    return (sql_value){.type = SQLITE_INTEGER, .integer = value};
}

static inline sql_value sql_size(uint64_t value)
{
    return sql_int((int64_t)value);
}

static inline sql_value sql_chars(const char *text, size_t size)
{
    return (sql_value){.type = SQLITE_TEXT, .bytes = text, .size = size};
}

/* A NULL pointer is SQL's NULL, here and below. */
static inline sql_value sql_text(const char *text)
{
    return sql_chars(text, text ? strlen(text) : 0);
}

static inline sql_value sql_blob(const void *bytes, size_t size)
{
    return (sql_value){.type = SQLITE_BLOB, .bytes = bytes, .size = size};
}

static inline sql_value sql_digest(const engram_digest *digest)
{
    return sql_blob(digest, sizeof *digest);
}

/* With sql_path() as ?2: `path` is that, or lies under it. '0' follows '/', so an index can help.
 */
#define SQL_PATH_UNDER                                                                             \
    " path >= ?2 AND path < ?2 || '0' AND path != '' AND (path = ?2 OR path >= ?2 || '/')"

static inline sql_value sql_path(const char *path)
{
    return sql_text(strcmp(path, "/") == 0 ? "" : path);
}

/* For a C function called from SQL, which asks for it by its constant tag. */
static inline sql_value sql_pointer(void *pointer, const char *tag)
{
    return (sql_value){.type = SQLITE_NULL, .bytes = pointer, .tag = tag};
}

/* The values of ?1, ?2 and so on. What they point to is borrowed until the statement ends. */
#define SQL_ARGS(...) ((const sql_value[]){__VA_ARGS__, {0}})

/*     sql_rows rows = engram_sql_query(store, "SELECT ...", SQL_ARGS(...));
 *     while (engram_sql_next(&rows)) ...;
 *     return engram_sql_end(&rows, status_so_far, err);
 */
typedef struct {
    engram_store *store;
    sqlite3_stmt *statement;
    int code;
} sql_rows;

/* `sql` is a string constant, prepared once. It must not already be running. `args` may be NULL. */
sql_rows engram_sql_query(engram_store *store, const char *sql, const sql_value *args);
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

/* Statements that run once, and are not kept. */
engram_status engram_sql_script(engram_store *store, const char *sql, engram_error *err);

engram_status engram_sql_fail(engram_store *store, int code, engram_error *err);
void engram_sql_finalise(engram_store *store);

/* Columns of the current row, borrowed until the next. */
static inline int64_t sql_column_int(const sql_rows *rows, int column)
{
    return sqlite3_column_int64(rows->statement, column);
}

static inline uint64_t sql_column_size(const sql_rows *rows, int column)
{
    return (uint64_t)sql_column_int(rows, column);
}

static inline const char *sql_column_text(const sql_rows *rows, int column)
{
    const unsigned char *text = sqlite3_column_text(rows->statement, column);
    return text ? (const char *)text : "";
}

static inline sql_value sql_column_blob(const sql_rows *rows, int column)
{
    const void *bytes = sqlite3_column_blob(rows->statement, column);
    return sql_blob(bytes, (size_t)sqlite3_column_bytes(rows->statement, column));
}

static inline engram_digest sql_column_digest(const sql_rows *rows, int column)
{
    engram_digest digest = {0};
    sql_value value = sql_column_blob(rows, column);
    if (value.size == sizeof digest) memcpy(&digest, value.bytes, sizeof digest);
    return digest;
}

#endif
