#include "store/kv_internal.h"

engram_status engram_kv_delete(engram_store *store, const char *sql, const sql_value *args,
                               uint64_t *n_freed, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    sql_rows rows = engram_sql_query(store, sql, args);
    while (st == ENGRAM_OK && engram_sql_next(&rows)) {
        engram_digest key = sql_column_digest(&rows, 0);
        st = store->backend->blobs->remove(store, &key, err);
        if (n_freed) *n_freed += sql_column_size(&rows, 1);
    }
    return engram_sql_end(&rows, st, err);
}

engram_status engram_store_get_kv(engram_store *store, const engram_digest *key,
                                  engram_mapping *out, double *cost_ms, engram_error *err)
{
    int64_t cost_us = 0;
    *out = (engram_mapping){0};
    engram_status st = store->backend->blobs->get(store, key, out, &cost_us, err);
    *cost_ms = (double)cost_us / 1e3;
    return st;
}

static engram_status link_document(engram_store *store, const engram_kv_entry *entry,
                                   engram_error *err)
{
    if (entry->document == 0) return ENGRAM_OK;
    return engram_sql_run(
        store,
        "INSERT INTO sources SELECT id, key, ?3 FROM documents, kv"
        " WHERE id = ?1 AND key = ?2 ON CONFLICT(document, key) DO UPDATE SET used = ?3",
        SQL_ARGS(sql_int(entry->document), sql_digest(&entry->key), sql_int(entry->time)), err);
}

static engram_status insert(engram_store *store, const engram_kv_entry *entry, engram_kv_kind kind,
                            size_t size, engram_error *err)
{
    /* Triggers account for rows that come and go, but not for one that changes. */
    engram_status st =
        engram_sql_run(store,
                       "UPDATE kv_usage SET n_bytes = kv_usage.n_bytes + ?2 - kv.n_bytes FROM kv"
                       " WHERE kv.key = ?1 AND kv.kind = kv_usage.kind",
                       SQL_ARGS(sql_digest(&entry->key), sql_size(size)), err);
    if (st != ENGRAM_OK) return st;
    st = engram_sql_run(store,
                        "INSERT INTO kv VALUES(?1, ?2, ?3, ?4, ?5, ?6, ?7)"
                        " ON CONFLICT(key) DO UPDATE SET n_bytes = ?5, cost_us = ?6",
                        SQL_ARGS(sql_digest(&entry->key), sql_int(kind), sql_digest(&entry->maker),
                                 sql_digest(entry->passage), sql_size(size),
                                 sql_int((int64_t)(entry->cost_ms * 1e3)), sql_int(entry->time)),
                        err);
    return st == ENGRAM_OK ? link_document(store, entry, err) : st;
}

engram_status engram_store_put_kv(engram_store *store, const engram_kv_entry *entry,
                                  const engram_buffer *bytes, engram_error *refusal,
                                  engram_error *err)
{
    sql_rows rows =
        engram_sql_query(store,
                         "SELECT (?1 IS NULL OR EXISTS (SELECT 1 FROM passages WHERE digest = ?1))"
                         " AND (?2 = 0 OR EXISTS (SELECT 1 FROM documents WHERE id = ?2)),"
                         " (SELECT n_bytes FROM kv WHERE key = ?3),"
                         " coalesce((SELECT worth FROM kv WHERE key = ?3 AND worth < ?4), ?4)",
                         SQL_ARGS(sql_digest(entry->passage), sql_int(entry->document),
                                  sql_digest(&entry->key), sql_int(entry->time)));
    bool wanted = engram_sql_next(&rows) && sql_column_int(&rows, 0);
    uint64_t replaced = wanted ? sql_column_size(&rows, 1) : 0;
    int64_t worth = wanted ? sql_column_int(&rows, 2) : 0; /* so that it cannot evict itself */
    engram_status st = engram_sql_end(&rows, ENGRAM_OK, err);
    refusal->code = ENGRAM_OK;
    if (st != ENGRAM_OK || !wanted) return st;

    engram_kv_kind kind = entry->passage ? ENGRAM_KV_PASSAGE : ENGRAM_KV_PREFIX;
    bool admitted = bytes->size <= replaced;
    if (!admitted) st = engram_kv_admit(store, kind, worth, bytes->size - replaced, &admitted, err);
    if (st != ENGRAM_OK) return st;
    if (!admitted)
        engram_error_set(refusal, ENGRAM_ERR_FULL, "the KV budget or the disk is full");
    else
        st = store->backend->blobs->put(store, &entry->key, bytes, refusal, err);
    if (st != ENGRAM_OK || refusal->code != ENGRAM_OK) return st;
    return insert(store, entry, kind, bytes->size, err);
}

engram_status engram_store_use_kv(engram_store *store, const engram_kv_entry *entry,
                                  engram_error *err)
{
    engram_status st = engram_sql_run(store, "UPDATE kv SET worth = ?2 WHERE key = ?1",
                                      SQL_ARGS(sql_digest(&entry->key), sql_int(entry->time)), err);
    return st == ENGRAM_OK ? link_document(store, entry, err) : st;
}

#define UNLINKED                                                                                   \
    " FROM sources s WHERE s.document = ?1 AND"                                                    \
    " (?2 IS NULL OR (s.used < ?3 AND (SELECT maker FROM kv WHERE key = s.key) = ?2))"

engram_status engram_store_unlink_prefixes(engram_store *store, int64_t document,
                                           const engram_kv_entry *spared, uint64_t *n_freed,
                                           engram_error *err)
{
    const sql_value *args = SQL_ARGS(sql_int(document), sql_digest(spared ? &spared->maker : NULL),
                                     sql_int(spared ? spared->time : 0));
    engram_status st = engram_kv_delete(store,
                                        "DELETE FROM kv WHERE key IN (SELECT s.key" UNLINKED
                                        " AND NOT EXISTS (SELECT 1 FROM sources"
                                        "   WHERE key = s.key AND document != ?1))" RETURNING_KV,
                                        args, n_freed, err);
    if (st != ENGRAM_OK) return st;
    return engram_sql_run(
        store, "DELETE FROM sources WHERE document = ?1 AND key IN (SELECT s.key" UNLINKED ")",
        args, err);
}

engram_status engram_store_weed(engram_store *store, uint64_t *n_freed, engram_error *err)
{
    return store->backend->blobs->weed(store, n_freed, err);
}

bool engram_store_has_kv(engram_store *store, const engram_digest *key)
{
    engram_mapping file;
    bool has = engram_store_get_kv(store, key, &file, &(double){0}, NULL) == ENGRAM_OK;
    engram_file_unmap(&file);
    return has;
}
