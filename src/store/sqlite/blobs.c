/* KV as files, beside the catalogue. */
#include "store/blobs.h"

#include "store/sqlite/internal.h"

static engram_status put(engram_store *store, const engram_digest *key, const engram_buffer *bytes,
                         engram_error *refusal, engram_error *err)
{
    (void)err;
    (void)engram_blob_put(store->folder, key, bytes->data, bytes->size, refusal);
    return ENGRAM_OK;
}

static engram_status get(engram_store *store, const engram_digest *key, engram_mapping *out,
                         int64_t *cost_us, engram_error *err)
{
    sql_rows rows =
        engram_sql_query(store, "SELECT cost_us FROM kv WHERE key = ?1", SQL_ARGS(sql_digest(key)));
    bool known = engram_sql_next(&rows);
    if (known) *cost_us = sql_column_int(&rows, 0);
    engram_status st = engram_sql_end(&rows, ENGRAM_OK, err);
    if (st != ENGRAM_OK) return st;
    if (!known) return engram_fail(err, ENGRAM_ERR_NOT_FOUND, "no such KV is stored");

    engram_error cause;
    st = engram_blob_map(store->folder, key, out, &cause);
    if (st == ENGRAM_OK) return st;
    if (st == ENGRAM_ERR_NOMEM) return engram_fail_nomem(err);
    return engram_fail(err, ENGRAM_ERR_CORRUPT, "stored KV: %s",
                       st == ENGRAM_ERR_NOT_FOUND ? "its file is missing" : cause.message);
}

static engram_status remove_blob(engram_store *store, const engram_digest *key, engram_error *err)
{
    return engram_blob_remove(store->folder, key, err);
}

static engram_status judge(const engram_digest *key, uint64_t size, bool *keep, void *store,
                           engram_error *err)
{
    return engram_sql_change(
        store, "INSERT OR IGNORE INTO present SELECT key FROM kv WHERE key = ?1 AND n_bytes = ?2",
        SQL_ARGS(sql_digest(key), sql_size(size)), keep, err);
}

static engram_status weed(engram_store *store, uint64_t *n_freed, engram_error *err)
{
    engram_status st = engram_sql_script(
        store, "CREATE TEMP TABLE IF NOT EXISTS present(key BLOB PRIMARY KEY); DELETE FROM present",
        err);
    if (st == ENGRAM_OK) st = engram_blob_weed(store->folder, judge, store, n_freed, err);
    if (st != ENGRAM_OK) return st;
    return engram_sql_run(store, "DELETE FROM kv WHERE key NOT IN present", NULL, err);
}

static engram_status room(engram_store *store, uint64_t *out, engram_error *err)
{
    return engram_blob_free_space(store->folder, out, err);
}

const engram_blob_ops engram_sqlite_blobs = {
    .put = put, .get = get, .remove = remove_blob, .weed = weed, .room = room};
