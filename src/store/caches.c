#include "store/caches.h"

#include "store/sql.h"

static engram_status get_searcher(engram_store *store, const char *setting,
                                  engram_stored_reader *out, engram_error *err)
{
    sql_rows rows = engram_sql_query(store,
                                     "SELECT id, maker, profile FROM readers"
                                     " WHERE id =" SQL_SETTING("?1"),
                                     SQL_ARGS(sql_text(setting)));
    *out = (engram_stored_reader){0};
    if (engram_sql_next(&rows)) {
        sql_value profile = sql_column_blob(&rows, 2);
        *out = (engram_stored_reader){sql_column_int(&rows, 0), sql_column_digest(&rows, 1),
                                      engram_digest_of(profile.bytes, profile.size)};
    }
    return engram_sql_end(&rows, ENGRAM_OK, err);
}

engram_status engram_store_get_searchers(engram_store *store, engram_stored_reader *keys,
                                         engram_stored_reader *values, engram_error *err)
{
    engram_status st = get_searcher(store, "reader", keys, err);
    return st == ENGRAM_OK ? get_searcher(store, "lens", values, err) : st;
}

engram_status engram_store_get_reading(engram_store *store, int64_t reader,
                                       const engram_digest *passage, engram_buffer *out,
                                       engram_error *err)
{
    sql_rows rows =
        engram_sql_query(store, "SELECT keys FROM readings WHERE passage = ?1 AND reader = ?2",
                         SQL_ARGS(sql_digest(passage), sql_int(reader)));
    engram_buffer_truncate(out, 0);
    if (engram_sql_next(&rows)) {
        sql_value stored = sql_column_blob(&rows, 0);
        engram_buffer_put(out, stored.bytes, stored.size);
    }
    return engram_sql_end(&rows, engram_buffer_status(out, err), err);
}

engram_status engram_store_list_digests(engram_store *store, const char *space, int64_t document,
                                        engram_buffer *digests, engram_error *err)
{
    sql_rows rows = engram_sql_query(
        store,
        "SELECT DISTINCT p.digest FROM passages p JOIN documents d ON d.id = document"
        " WHERE CASE WHEN ?2 != 0 THEN document = ?2"
        " WHEN CAST(?1 AS TEXT) IS NULL THEN document NOT IN (SELECT document FROM messages)"
        " ELSE space = ?1 END ORDER BY 1",
        SQL_ARGS(sql_text(space), sql_int(document)));
    while (engram_sql_next(&rows)) {
        engram_digest digest = sql_column_digest(&rows, 0);
        engram_buffer_put(digests, &digest, sizeof digest);
    }
    return engram_sql_end(&rows, engram_buffer_status(digests, err), err);
}

engram_status engram_store_is_only_from(engram_store *store, const engram_digest *passage,
                                        const char *origin, bool *out, engram_error *err)
{
    int64_t only = 0;
    engram_status st =
        engram_sql_scalar(store,
                          "SELECT min(path) = ?2 AND max(path) = ?2"
                          " FROM passages JOIN origins USING(document) WHERE digest = ?1",
                          SQL_ARGS(sql_digest(passage), sql_text(origin)), &only, err);
    *out = only != 0;
    return st;
}
