#include "store/transcripts.h"

#include "store/schema.h"
#include "store/sql.h"

engram_status engram_store_put_transcript(engram_store *store, int64_t document,
                                          const engram_digest *vocabulary, const int32_t *tokens,
                                          size_t n_tokens, engram_error *err)
{
    engram_status st = engram_schema_check_current(store, err);
    if (st != ENGRAM_OK) return st;
    return engram_sql_run(store, "INSERT OR REPLACE INTO transcripts VALUES(?1, ?2, ?3)",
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
        const void *bytes = sqlite3_column_blob(rows.statement, 1);
        size_t n = (size_t)sqlite3_column_bytes(rows.statement, 1) / sizeof(int32_t);
        engram_buffer_put(tokens, bytes, n * sizeof(int32_t));
    }
    return engram_sql_end(&rows, engram_buffer_status(tokens, err), err);
}
