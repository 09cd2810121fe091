#include "store/attachments.h"

#include "store/schema.h"
#include "store/sql.h"

engram_status engram_store_put_attachment(engram_store *store, int64_t document,
                                          const engram_buffer *bytes, engram_error *err)
{
    engram_digest digest = engram_digest_of(bytes->data, bytes->size);
    engram_status st = engram_schema_check_current(store, err);
    if (st != ENGRAM_OK) return st;
    if (store->is_before_v7)
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                           "%s: it can keep files once its owner has opened it with this version",
                           store->path);
    return engram_sql_run(
        store,
        "INSERT INTO attachments VALUES(?1, ?2, ?3)"
        " ON CONFLICT(document) DO UPDATE SET digest = ?2, bytes = ?3",
        SQL_ARGS(sql_int(document), sql_digest(&digest), sql_blob(bytes->data, bytes->size)), err);
}

static engram_status fail_none(engram_error *err)
{
    return engram_fail(err, ENGRAM_ERR_NOT_FOUND, "no file is kept with that document");
}

engram_status engram_store_get_attachment(engram_store *store, int64_t document, engram_buffer *out,
                                          engram_error *err)
{
    if (store->is_before_v7) return fail_none(err);
    sql_rows rows =
        engram_sql_query(store, "SELECT digest, bytes FROM attachments WHERE document = ?1",
                         SQL_ARGS(sql_int(document)));
    bool found = engram_sql_next(&rows), sound = false;
    if (found) {
        engram_digest stored = sql_column_digest(&rows, 0);
        sql_value bytes = sql_column_blob(&rows, 1);
        engram_digest digest = engram_digest_of(bytes.bytes, bytes.size);
        sound = engram_digest_equal(&digest, &stored);
        if (sound) engram_buffer_put(out, bytes.bytes, bytes.size);
    }
    engram_status st = engram_sql_end(&rows, engram_buffer_status(out, err), err);
    if (st != ENGRAM_OK || sound) return st;
    if (!found) return fail_none(err);
    return engram_fail(err, ENGRAM_ERR_CORRUPT, "the document's file is damaged");
}
