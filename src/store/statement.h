/* The values that go into a statement, and the rows that come out. Private to store/. */
#ifndef ENGRAM_STORE_STATEMENT_H
#define ENGRAM_STORE_STATEMENT_H

#include "store/store.h"

#include <string.h>

typedef enum {
    SQL_END, /* of a list */
    SQL_INTEGER,
    SQL_TEXT,
    SQL_BLOB,
    SQL_NATIVE /* of whatever type its place calls for, in the back end's own form */
} sql_type;

typedef struct {
    sql_type type;
    int64_t integer;
    const void *bytes;
    size_t size;
} sql_value;

static inline sql_value sql_int(int64_t value)
{
    return (sql_value){.type = SQL_INTEGER, .integer = value};
}

static inline sql_value sql_size(uint64_t value)
{
    return sql_int((int64_t)value);
}

static inline sql_value sql_chars(const char *text, size_t size)
{
    return (sql_value){.type = SQL_TEXT, .bytes = text, .size = size};
}

/* A NULL pointer is SQL's NULL, here and below. */
static inline sql_value sql_text(const char *text)
{
    return sql_chars(text, text ? strlen(text) : 0);
}

static inline sql_value sql_blob(const void *bytes, size_t size)
{
    return (sql_value){.type = SQL_BLOB, .bytes = bytes, .size = size};
}

static inline sql_value sql_digest(const engram_digest *digest)
{
    return sql_blob(digest, sizeof *digest);
}

/* The values of ?1, ?2 and so on. What they point to is borrowed until the statement ends. */
#define SQL_ARGS(...) ((const sql_value[]){__VA_ARGS__, {SQL_END}})

/* A statement in progress. It runs once, or once for each of some ids. */
typedef struct {
    engram_store *store;
    const sql_value *args;
    const int64_t *ids; /* that ?1 takes in turn, with `args` after it; or NULL */
    size_t n_runs;
    size_t run;         /* that the current row is from */
    uint64_t n_changed; /* rows, once it has ended */

    /* The back end's own. */
    void *statement;
    int code;
} sql_rows;

/* Borrows the current row. A status other than ENGRAM_OK stops the visit. */
typedef engram_status sql_row_fn(const sql_rows *row, void *user, engram_error *err);

#endif
