/* Opening a store on a server, and its transactions.
 *
 * As in SQLite, writers take turns and readers see a snapshot, so what is above the function table
 * holds on both. A turn is short: the model's work is done between them. */
#include "store/address.h"
#include "store/postgres/internal.h"

#include <stdlib.h>

static engram_status open_database(engram_store *store, const char *url, bool create,
                                   engram_error *err)
{
    pg_connection *c = store->connection = calloc(1, sizeof *c);
    if (c) c->url = strdup(url);
    if (!c || !c->url) return engram_fail_nomem(err);
    engram_status st = engram_address_name(url, &store->path, err);
    if (st == ENGRAM_OK) st = engram_libpq_load(err);
    return st == ENGRAM_OK ? engram_postgres_ensure_schema(store, create, err) : st;
}

static void close_database(engram_store *store)
{
    pg_connection *c = pg_of(store);
    if (!c) return;
    engram_postgres_disconnect(store);
    engram_store_close(c->scratch);
    free(c->url);
    free(c);
}

static engram_status check_writable(engram_store *store, engram_error *err)
{
    int64_t writable = 0;
    engram_status st = engram_sql_scalar(store,
                                         "SELECT has_table_privilege('catalogue', 'UPDATE') AND"
                                         " current_setting('transaction_read_only') = 'off'",
                                         NULL, &writable, err);
    if (st != ENGRAM_OK || writable) return st;
    return engram_fail(err, ENGRAM_ERR_IO, "%s: the store is read-only", store->path);
}

/* The room is kept for new rows. Returning it to the disk would shut out every other client. */
static engram_status compact(engram_store *store, uint64_t *n_freed, engram_error *err)
{
    *n_freed = 0;
    sql_rows rows = engram_sql_query(store,
                                     "SELECT 'VACUUM (ANALYZE) ' ||"
                                     " string_agg(format('engram.%I', tablename), ', ')"
                                     " FROM pg_tables WHERE schemaname = 'engram'",
                                     NULL);
    engram_status st = ENGRAM_OK;
    if (engram_sql_next(&rows)) st = engram_sql_script(store, sql_column_text(&rows, 0), err);
    return engram_sql_end(&rows, st, err);
}

#define SKIP_IDS(table)                                                                            \
    "SELECT setval(pg_get_serial_sequence('" table "', 'id'), max(id)) FROM " table

static engram_status settle(engram_store *store, engram_error *err)
{
    static const char *const steps[] = {
        SKIP_IDS("documents"), SKIP_IDS("passages"), SKIP_IDS("verdicts"),
        SKIP_IDS("readers"),   SKIP_IDS("printers"), SKIP_IDS("conversations"),
    };
    return engram_sql_run_all(store, steps, ENGRAM_COUNT(steps), NULL, err);
}

static engram_status begin(engram_store *store, bool writes, engram_error *err)
{
    pg_connection *c = pg_of(store);
    bool inner = store->depth > 0;
    /* Undoing the transaction that took the turn gives it up. */
    if (store->depth <= c->turn_depth) c->has_turn = false;
    const char *outer = writes ? "BEGIN" : "BEGIN ISOLATION LEVEL REPEATABLE READ";
    engram_status st = engram_sql_script(store, inner ? "SAVEPOINT part" : outer, err);
    if (st != ENGRAM_OK || !writes || c->has_turn) return st;

    st = engram_postgres_take_turn(store, err);
    c->has_turn = st == ENGRAM_OK;
    c->turn_depth = store->depth;
    if (st != ENGRAM_OK && c->link)
        engram_sql_script(store, inner ? "ROLLBACK TO part; RELEASE part" : "ROLLBACK", NULL);
    return st;
}

static bool is_sound(const engram_store *store)
{
    return engram_pq.transactionStatus(pg_of(store)->link) == PQTRANS_INTRANS;
}

const engram_backend engram_backend_postgres = {
    .dialect = SQL_POSTGRES,
    .open = open_database,
    .close = close_database,
    .check_writable = check_writable,
    .compact = compact,
    .settle = settle,
    .begin = begin,
    .is_sound = is_sound,
    .statements = &engram_postgres_statements,
    .words = &engram_postgres_words,
    .blobs = &engram_postgres_blobs,
    .vectors = &engram_postgres_vectors,
    .leases = &engram_postgres_leases,
};
