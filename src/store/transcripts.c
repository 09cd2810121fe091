#include "store/transcripts.h"

#include "store/schema.h"
#include "store/sql.h"

engram_status engram_store_put_transcript(engram_store *store, int64_t document,
                                          const engram_digest *vocabulary, const int32_t *tokens,
                                          size_t n_tokens, engram_error *err)
{
    engram_status st = engram_schema_check_current(store, err);
    if (st != ENGRAM_OK) return st;
    return engram_sql_run(store,
                          "INSERT INTO transcripts VALUES(?1, ?2, ?3)"
                          " ON CONFLICT(document) DO UPDATE SET vocabulary = ?2, tokens = ?3",
                          SQL_ARGS(sql_int(document), sql_digest(vocabulary),
                                   sql_blob(tokens, n_tokens * sizeof *tokens)),
                          err);
}

engram_status engram_store_get_transcript(engram_store *store, int64_t document,
                                          engram_digest *vocabulary, engram_buffer *tokens,
                                          engram_error *err)
{
    sql_rows rows =
        engram_sql_query(store, "SELECT vocabulary, tokens FROM transcripts WHERE document = ?1",
                         SQL_ARGS(sql_int(document)));
    if (engram_sql_next(&rows)) {
        *vocabulary = sql_column_digest(&rows, 0);
        sql_value stored = sql_column_blob(&rows, 1);
        engram_buffer_put(tokens, stored.bytes, stored.size - stored.size % sizeof(int32_t));
    }
    return engram_sql_end(&rows, engram_buffer_status(tokens, err), err);
}
