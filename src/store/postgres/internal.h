/* What the files of the PostgreSQL back end share. A store is the schema `engram` of a database. */
#ifndef ENGRAM_STORE_POSTGRES_INTERNAL_H
#define ENGRAM_STORE_POSTGRES_INTERNAL_H

#include "store/postgres/libpq.h"
#include "store/postgres/wire.h"
#include "store/sql.h"

/* The first key of Engram's advisory locks, "Engr". The second is 0 for making the schema, and
 * otherwise a connection's process id, which it holds for as long as it lives. */
#define PG_LOCKS "1164863346"

/* pgvector may have been installed in any schema. */
#define PG_SET_PATH                                                                                \
    "SELECT set_config('search_path', concat_ws(', ', 'engram',"                                   \
    " (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'vector')), false);"

typedef struct {
    char *url;              /* with its password */
    PGconn *link;           /* NULL once it is lost */
    engram_buffer prepared; /* the statements that the server has, for as long as the link lasts */
    engram_store *scratch;  /* SQLite, for its stemmer and its JSON; opened when first needed */
    bool has_turn;          /* whether the transaction in progress may write */
    int turn_depth;         /* and how many transactions were around the one that took it */
} pg_connection;

static inline pg_connection *pg_of(const engram_store *store)
{
    return store->connection;
}

/* A value from wire.h. The statement must give it a type. */
static inline sql_value pg_native(const engram_buffer *bytes)
{
    return (sql_value){.type = SQL_NATIVE, .bytes = bytes->data, .size = bytes->size};
}

extern const engram_statement_ops engram_postgres_statements;
extern const engram_word_ops engram_postgres_words;
extern const engram_blob_ops engram_postgres_blobs;
extern const engram_vector_ops engram_postgres_vectors;
extern const engram_lease_ops engram_postgres_leases;

/* ---- link.c ---- */

/* Sends some commands, and collects their results. */
typedef engram_status pg_exchange_fn(engram_store *store, void *user, engram_error *err);

/* Outside a transaction, it connects if need be, and tries once more if the link has been lost. */
engram_status engram_postgres_exchange(engram_store *store, pg_exchange_fn *exchange, void *user,
                                       engram_error *err);

/* Waits for a command to end, if it was `sent`. *out, which is optional, is its last result. */
engram_status engram_postgres_collect(engram_store *store, bool sent, PGresult **out,
                                      engram_error *err);

/* Ends a pipeline, whose n commands have been sent, and collects the result of each. */
engram_status engram_postgres_collect_all(engram_store *store, PGresult **out, size_t n,
                                          engram_error *err);

engram_status engram_postgres_script(engram_store *store, const char *sql, engram_error *err);
void engram_postgres_disconnect(engram_store *store);

/* ---- statements.c ---- */

/* Makes a column of the last row into a mapping, without copying it. */
engram_mapping engram_postgres_take_column(sql_rows *rows, int column);

/* ---- schema.c ---- */

/* As engram_sqlite_ensure_schema(). */
engram_status engram_postgres_ensure_schema(engram_store *store, bool create, engram_error *err);

/* Waits to be the store's one writer, until the transaction in progress ends. */
engram_status engram_postgres_take_turn(engram_store *store, engram_error *err);

#endif
