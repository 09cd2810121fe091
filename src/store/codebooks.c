/* They are kept beside the profiles, as readers that read nothing. A purpose is another such row,
 * whose profile is a codebook's name. */
#include "store/codebooks.h"

#include "store/readings.h"
#include "store/sql.h"

engram_status engram_store_get_codebook(engram_store *store, const engram_digest *id,
                                        engram_buffer *out, engram_error *err)
{
    return engram_store_find_reader(store, id, &(int64_t){0}, out, err);
}

engram_status engram_store_find_codebook(engram_store *store, const engram_digest *purpose,
                                         engram_buffer *out, engram_error *err)
{
    engram_buffer id = {0};
    engram_status st = engram_store_get_codebook(store, purpose, &id, err);
    if (st == ENGRAM_OK && id.size == sizeof(engram_digest))
        st = engram_store_get_codebook(store, id.data, out, err);
    engram_buffer_free(&id);
    return st;
}

static engram_status put(engram_store *store, const engram_digest *key, sql_value bytes,
                         engram_error *err)
{
    return engram_sql_run(store,
                          "INSERT INTO readers(maker, profile) VALUES(?1, ?2) ON CONFLICT(maker)"
                          " DO UPDATE SET profile = ?2 WHERE readers.profile != ?2",
                          SQL_ARGS(sql_digest(key), bytes), err);
}

engram_status engram_store_put_codebook(engram_store *store, const engram_digest *id,
                                        const engram_digest *purpose, const engram_buffer *bytes,
                                        engram_error *err)
{
    engram_status st = put(store, id, sql_blob(bytes->data, bytes->size), err);
    return st == ENGRAM_OK && purpose ? put(store, purpose, sql_digest(id), err) : st;
}
