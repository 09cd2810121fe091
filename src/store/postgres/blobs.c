/* KV as rows of `blobs`, which come and go in the same transactions as their entries. */
#include "store/postgres/internal.h"

#define MAX_BLOB ((size_t)1000 << 20) /* a little under PostgreSQL's limit for a message */

static engram_status put(engram_store *store, const engram_digest *key, const engram_buffer *bytes,
                         engram_error *refusal, engram_error *err)
{
    if (bytes->size > MAX_BLOB) {
        engram_error_set(refusal, ENGRAM_ERR_LIMIT, "PostgreSQL holds no KV of over 1,000 MiB");
        return ENGRAM_OK;
    }
    /* So that a full disk undoes only this. */
    engram_status st = engram_store_begin(store, ENGRAM_TO_WRITE, err);
    if (st != ENGRAM_OK) return st;
    engram_error cause;
    st = engram_sql_run(store,
                        "INSERT INTO blobs VALUES(?1, ?2)"
                        " ON CONFLICT(key) DO UPDATE SET bytes = excluded.bytes",
                        SQL_ARGS(sql_digest(key), sql_blob(bytes->data, bytes->size)), &cause);
    st = engram_store_end(store, st, &cause);
    if (st == ENGRAM_OK) return st;
    engram_error_set(st == ENGRAM_ERR_FULL ? refusal : err, st, "%s", cause.message);
    return st == ENGRAM_ERR_FULL ? ENGRAM_OK : st;
}

static engram_status get(engram_store *store, const engram_digest *key, engram_mapping *out,
                         int64_t *cost_us, engram_error *err)
{
    sql_rows rows = engram_sql_query(
        store, "SELECT cost_us, (SELECT bytes FROM blobs WHERE key = ?1) FROM kv WHERE key = ?1",
        SQL_ARGS(sql_digest(key)));
    bool known = engram_sql_next(&rows);
    if (known) *cost_us = sql_column_int(&rows, 0);
    if (known && sql_column_blob(&rows, 1).bytes) *out = engram_postgres_take_column(&rows, 1);
    engram_status st = engram_sql_end(&rows, ENGRAM_OK, err);
    if (st != ENGRAM_OK || out->bytes) return st;
    return known ? engram_fail(err, ENGRAM_ERR_CORRUPT, "stored KV: its row is missing")
                 : engram_fail(err, ENGRAM_ERR_NOT_FOUND, "no such KV is stored");
}

static engram_status remove_blob(engram_store *store, const engram_digest *key, engram_error *err)
{
    return engram_sql_run(store, "DELETE FROM blobs WHERE key = ?1", SQL_ARGS(sql_digest(key)),
                          err);
}

static engram_status weed(engram_store *store, uint64_t *n_freed, engram_error *err)
{
    int64_t freed = 0;
    engram_status st =
        engram_sql_scalar(store,
                          "WITH gone AS (DELETE FROM blobs b WHERE NOT EXISTS"
                          " (SELECT 1 FROM kv WHERE key = b.key AND n_bytes = length(b.bytes))"
                          " RETURNING length(bytes) AS size) SELECT sum(size) FROM gone",
                          NULL, &freed, err);
    if (st != ENGRAM_OK) return st;
    *n_freed += (uint64_t)freed;
    return engram_sql_run(
        store, "DELETE FROM kv WHERE NOT EXISTS (SELECT 1 FROM blobs WHERE key = kv.key)", NULL,
        err);
}

const engram_blob_ops engram_postgres_blobs = {
    .put = put, .get = get, .remove = remove_blob, .weed = weed};
