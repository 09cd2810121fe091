#include "store/readings.h"

#include "store/cold_internal.h"
#include "store/kv_internal.h"

engram_status engram_store_find_reader(engram_store *store, const engram_digest *maker,
                                       int64_t *reader, engram_buffer *profile, engram_error *err)
{
    sql_rows rows = engram_sql_query(store, "SELECT id, profile FROM readers WHERE maker = ?1",
                                     SQL_ARGS(sql_digest(maker)));
    *reader = engram_sql_next(&rows) ? sql_column_int(&rows, 0) : 0;
    if (*reader && profile) {
        sql_value stored = sql_column_blob(&rows, 1);
        engram_buffer_put(profile, stored.bytes, stored.size);
    }
    return engram_sql_end(&rows, profile ? engram_buffer_status(profile, err) : ENGRAM_OK, err);
}

engram_status engram_store_put_reader(engram_store *store, const engram_digest *maker,
                                      const engram_buffer *profile, int64_t *reader,
                                      engram_error *err)
{
    static const char *const steps[] = {
        "DELETE FROM readings WHERE reader IN (SELECT id FROM readers WHERE maker = ?1)",
        ("INSERT INTO readers(maker, profile) VALUES(?1, ?2)"
         " ON CONFLICT(maker) DO UPDATE SET profile = ?2"),
    };
    store->searchable_changed = true;
    engram_status st = engram_sql_run_all(
        store, steps, ENGRAM_COUNT(steps),
        SQL_ARGS(sql_digest(maker), sql_blob(profile->data, profile->size)), err);
    return st == ENGRAM_OK ? engram_store_find_reader(store, maker, reader, NULL, err) : st;
}

static engram_status index_vector(engram_store *store, int64_t reader, const engram_digest *passage,
                                  const engram_buffer *reading, engram_error *err)
{
    engram_buffer numbers = {0};
    store->lexicon.put_numbers(reading->data, reading->size, &numbers);
    size_t dim = numbers.size / sizeof(float);
    engram_status st = engram_buffer_status(&numbers, err);
    /* A search on the server would never meet a damaged one, to have it made again. */
    if (st == ENGRAM_OK)
        st = dim > 0 ? store->backend->vectors->add(store, reader, passage, numbers.data, dim, err)
                     : engram_store_drop_reading(store, reader, passage, err);
    engram_buffer_free(&numbers);
    return st;
}

engram_status engram_store_put_reading(engram_store *store, int64_t reader,
                                       const engram_digest *passage, size_t n_tokens,
                                       const engram_buffer *keys, engram_error *err)
{
    bool is_new = false;
    store->searchable_changed = true;
    engram_status st = engram_sql_change(
        store,
        "INSERT INTO readings(passage, reader, n_tokens, keys) SELECT ?1, ?2, ?3, ?4"
        " WHERE EXISTS (SELECT 1 FROM passages WHERE digest = ?1)"
        " ON CONFLICT DO NOTHING",
        SQL_ARGS(sql_digest(passage), sql_int(reader), sql_size(n_tokens),
                 sql_blob(keys->data, keys->size)),
        &is_new, err);
    if (st != ENGRAM_OK || !is_new || n_tokens > 0 || !store->backend->vectors) return st;
    return index_vector(store, reader, passage, keys, err);
}

engram_status engram_store_drop_reading(engram_store *store, int64_t reader,
                                        const engram_digest *passage, engram_error *err)
{
    store->searchable_changed = true;
    return engram_sql_run(store, "DELETE FROM readings WHERE passage = ?1 AND reader = ?2",
                          SQL_ARGS(sql_digest(passage), sql_int(reader)), err);
}

engram_status engram_store_unread_bytes(engram_store *store, int64_t reader, const char *space,
                                        uint64_t *out, engram_error *err)
{
    int64_t n = 0;
    engram_status st =
        engram_sql_scalar(store,
                          "SELECT sum(n) FROM (SELECT max(octet_length(text)) n FROM passages"
                          " WHERE NOT EXISTS (SELECT 1 FROM readings"
                          "   WHERE passage = digest AND reader = ?1) AND (?2 IS NULL OR"
                          "   (SELECT space FROM documents WHERE id = document) = ?2)"
                          " GROUP BY digest) AS unread",
                          SQL_ARGS(sql_int(reader), sql_text(space)), &n, err);
    *out = (uint64_t)n;
    return st;
}

#define ORPHANS " (SELECT passage FROM orphans)"

engram_status engram_store_sweep(engram_store *store, uint64_t *n_freed, engram_error *err)
{
    engram_status st = engram_sql_run(
        store, "DELETE FROM orphans WHERE EXISTS (SELECT 1 FROM passages WHERE digest = passage)",
        NULL, err);
    if (st == ENGRAM_OK)
        st = engram_kv_delete(store, "DELETE FROM kv WHERE passage IN" ORPHANS RETURNING_KV, NULL,
                              n_freed, err);
    static const char *const steps[] = {
        ("DELETE FROM readings WHERE passage IN" ORPHANS),
        ("DELETE FROM trusted WHERE passage IN" ORPHANS),
        ("UPDATE cold SET state = " CONDEMNED " WHERE passage IN" ORPHANS),
        "DELETE FROM orphans",
        ("DELETE FROM printers WHERE reader = 0 AND NOT EXISTS"
         " (SELECT 1 FROM imports WHERE printer = printers.id)"),
    };
    return st == ENGRAM_OK ? engram_sql_run_all(store, steps, ENGRAM_COUNT(steps), NULL, err) : st;
}
