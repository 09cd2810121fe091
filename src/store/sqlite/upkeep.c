/* Compacting, erasing and checking the catalogue's file. */
#include "store/sqlite/internal.h"

#include "base/clock.h"
#include "base/file.h"

#define MERGE_WORDS "INSERT INTO terms(terms) VALUES('optimize')"

/* The upgrade to version 7 sets this, since scrub.c has not seen the pages written before it. */
#define UNSCRUBBED "'unscrubbed'"

enum { PATIENCE_MS = 3000, PAUSE_MS = 10 };

static engram_status rewrite(engram_store *store, engram_error *err)
{
    return engram_sql_script(store, "VACUUM; DELETE FROM settings WHERE name = " UNSCRUBBED, err);
}

/* SQLite does not sync a log that it has cut short, so a power cut could bring it all back. */
static engram_status sync_log(sqlite3 *db, engram_error *err)
{
    return engram_path_settle(sqlite3_filename_wal(sqlite3_db_filename(db, "main")), err);
}

/* The log has pages as they were, and so does the file until the log has been played into it. */
static engram_status empty_log(engram_store *store, engram_error *err)
{
    sqlite3 *db = sqlite_of(store)->db;
    double deadline = engram_now_ms() + PATIENCE_MS;
    int code = SQLITE_BUSY;
    store->patient = false; /* writers are kept out for as long as each try waits */
    while (code == SQLITE_BUSY && engram_now_ms() < deadline &&
           !engram_cancelled(store->observer)) {
        code = sqlite3_wal_checkpoint_v2(db, "main", SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
        if (code == SQLITE_BUSY) sqlite3_sleep(PAUSE_MS);
    }
    store->patient = true;
    sqlite3_db_release_memory(db); /* the cached pages have not been scrubbed */
    if (code == SQLITE_BUSY && engram_cancelled(store->observer))
        return engram_poll(store->observer, err);
    if (code == SQLITE_BUSY)
        return engram_fail(err, ENGRAM_ERR_CONFLICT, "%s: another process is still using it",
                           store->path);
    return code == SQLITE_OK ? sync_log(db, err) : engram_sqlite_fail(store, code, err);
}

engram_status engram_sqlite_compact(engram_store *store, uint64_t *n_freed, engram_error *err)
{
    static const char size[] =
        "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
    int64_t before = 0, after = 0;
    engram_status st = engram_sql_scalar(store, size, NULL, &before, err);
    if (st == ENGRAM_OK) st = engram_sql_script(store, MERGE_WORDS, err);
    if (st == ENGRAM_OK) st = rewrite(store, err);
    if (st == ENGRAM_OK) st = engram_sql_scalar(store, size, NULL, &after, err);
    *n_freed = st == ENGRAM_OK && after < before ? (uint64_t)(before - after) : 0;
    if (st == ENGRAM_OK) st = empty_log(store, err);
    if (st != ENGRAM_ERR_CONFLICT) return st;
    engram_warn(store->observer,
                "%s: another process is still using it, so what was removed may stay in its log "
                "until that ends",
                store->path);
    return ENGRAM_OK;
}

/* FTS5 only notes that terms are gone, until their segments are merged. A process that was killed
 * may have left KV that the catalogue knows nothing of. */
static engram_status drop_leftovers(engram_store *store, uint64_t *n_freed, engram_error *err)
{
    engram_status st = engram_store_begin(store, ENGRAM_TO_WRITE, err);
    if (st != ENGRAM_OK) return st;
    st = engram_sql_script(store, MERGE_WORDS, err);
    if (st == ENGRAM_OK) st = store->backend->blobs->weed(store, n_freed, err);
    return engram_store_end(store, st, err);
}

engram_status engram_sqlite_erase(engram_store *store, uint64_t *n_freed, engram_error *err)
{
    static const char sql[] = /* the last two are beyond scrub.c */
        "SELECT" SQL_SETTING(UNSCRUBBED) " OR page_count >= 1 << 24 OR auto_vacuum"
                                         " FROM pragma_page_count, pragma_auto_vacuum";
    int64_t is_unscrubbed = 0;
    engram_status st = drop_leftovers(store, n_freed, err);
    if (st == ENGRAM_OK) st = engram_sql_scalar(store, sql, NULL, &is_unscrubbed, err);
    if (st == ENGRAM_OK && is_unscrubbed) st = rewrite(store, err);
    return st == ENGRAM_OK ? empty_log(store, err) : st;
}

engram_status engram_sqlite_verify(engram_store *store, engram_error *err)
{
    sql_rows rows = engram_sql_query(store, "PRAGMA main.integrity_check(1)", NULL);
    engram_status st = ENGRAM_OK;
    if (engram_sql_next(&rows) && strcmp(sql_column_text(&rows, 0), "ok") != 0)
        st = engram_fail(err, ENGRAM_ERR_CORRUPT, "%s: %s", store->path, sql_column_text(&rows, 0));
    return engram_sql_end(&rows, st, err);
}

engram_status engram_sqlite_reindex(engram_store *store, engram_error *err)
{
    return engram_sql_script(store, "REINDEX", err);
}
