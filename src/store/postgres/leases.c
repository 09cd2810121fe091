/* Sharing a backlog among workers. A lease on a passage is taken outside any transaction, so it
 * waits for no writer. It ends with its holder's connection, or if the holder hangs, in time. */
#include "store/postgres/internal.h"

/* Of the lease `l`. Only a connection that has ended, or this one, lets its lock be shared. */
#define IS_FREE " (l.expires < now() OR pg_try_advisory_xact_lock_shared(" PG_LOCKS ", l.holder))"

/* The row's lock steers two workers who ask at once to different passages. It is the lease's key
 * that settles a race, as when two passages have the same text. Nothing here is worth a sync. */
static const char claim_next[] =
    "WITH next AS (SELECT id, digest FROM passages p WHERE id > ?2"
    "  AND NOT EXISTS (SELECT 1 FROM readings WHERE passage = digest AND reader = ?1 OFFSET 0)"
    "  AND (?3 IS NULL OR (SELECT space FROM documents WHERE id = document) = ?3)"
    "  AND coalesce((SELECT" IS_FREE " FROM leases l WHERE passage = digest AND reader = ?1), true)"
    "  ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED),"
    " won AS (INSERT INTO leases AS l"
    "  SELECT digest, ?1, pg_backend_pid(), now() + interval '5 minutes' FROM next"
    "  ON CONFLICT(passage, reader) DO UPDATE"
    "  SET holder = excluded.holder, expires = excluded.expires WHERE" IS_FREE " RETURNING 1)"
    " SELECT id, EXISTS (SELECT 1 FROM won), set_config('synchronous_commit', 'off', true)"
    " FROM next";

static engram_status claim(engram_store *store, int64_t reader, const char *space, int64_t after,
                           int64_t *passage, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    for (bool lost = true; st == ENGRAM_OK && lost; after = *passage) {
        sql_rows rows = engram_sql_query(
            store, claim_next, SQL_ARGS(sql_int(reader), sql_int(after), sql_text(space)));
        *passage = engram_sql_next(&rows) ? sql_column_int(&rows, 0) : 0;
        lost = *passage && !sql_column_int(&rows, 1);
        st = engram_sql_end(&rows, ENGRAM_OK, err);
    }
    return st;
}

static engram_status release(engram_store *store, engram_error *err)
{
    return engram_sql_run(
        store, "DELETE FROM leases WHERE holder = pg_backend_pid() OR expires < now()", NULL, err);
}

const engram_lease_ops engram_postgres_leases = {claim, release};
