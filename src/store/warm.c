#include "store/warm.h"

#include "store/cold_internal.h"
#include "store/kv_internal.h"

engram_status engram_store_warm_bytes(engram_store *store, uint64_t *passages, uint64_t *prefixes,
                                      engram_error *err)
{
    *passages = *prefixes = 0;
    sql_rows rows = engram_sql_query(store, "SELECT kind, n_bytes FROM kv_usage", NULL);
    while (engram_sql_next(&rows))
        *(sql_column_int(&rows, 0) == ENGRAM_KV_PASSAGE ? passages : prefixes) +=
            sql_column_size(&rows, 1);
    return engram_sql_end(&rows, ENGRAM_OK, err);
}

engram_status engram_store_stale_bytes(engram_store *store, int64_t before, uint64_t *out,
                                       engram_error *err)
{
    int64_t n_bytes = 0;
    engram_status st = engram_sql_scalar(
        store, "SELECT CAST(sum(n_bytes) AS BIGINT) FROM kv WHERE kind = 0 AND worth < ?1",
        SQL_ARGS(sql_int(before)), &n_bytes, err);
    *out = (uint64_t)n_bytes;
    return st;
}

#define SELECT_BLOCKS "SELECT key, maker, passage, worth, n_bytes FROM kv WHERE kind = "

static engram_warm_block block_of(const sql_rows *rows)
{
    return (engram_warm_block){sql_column_digest(rows, 0), sql_column_digest(rows, 1),
                               sql_column_digest(rows, 2), sql_column_int(rows, 3),
                               sql_column_size(rows, 4)};
}

engram_status engram_store_stalest(engram_store *store, int64_t before, engram_warm_block *out,
                                   bool *found, engram_error *err)
{
    sql_rows rows = engram_sql_query(
        store,
        SELECT_BLOCKS "0 AND worth < ?1 AND NOT EXISTS"
                      " (SELECT 1 FROM cold c WHERE c.passage = kv.passage AND c.key = kv.key"
                      "   AND c.state = " ANNOUNCED ") ORDER BY worth LIMIT 1",
        SQL_ARGS(sql_int(before)));
    *found = engram_sql_next(&rows);
    if (*found) *out = block_of(&rows);
    return engram_sql_end(&rows, ENGRAM_OK, err);
}

engram_status engram_store_list_warm(engram_store *store, bool of_prefixes, engram_buffer *blocks,
                                     engram_error *err)
{
    sql_rows rows =
        engram_sql_query(store, of_prefixes ? SELECT_BLOCKS "1" : SELECT_BLOCKS "0", NULL);
    while (engram_sql_next(&rows)) {
        engram_warm_block block = block_of(&rows);
        engram_buffer_put(blocks, &block, sizeof block);
    }
    return engram_sql_end(&rows, engram_buffer_status(blocks, err), err);
}

engram_status engram_store_drop_warm(engram_store *store, const engram_warm_block *block,
                                     uint64_t *n_freed, engram_error *err)
{
    return engram_kv_delete(store, "DELETE FROM kv WHERE key = ?1 AND worth = ?2" RETURNING_KV,
                            SQL_ARGS(sql_digest(&block->key), sql_int(block->used)), n_freed, err);
}
