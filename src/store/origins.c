#include "store/origins.h"

#include "store/cold_internal.h"
#include "store/documents.h"
#include "store/kv_internal.h"
#include "store/schema.h"

/* A path may be too long for a key of PostgreSQL's. */
#define PUT_ORIGIN(key)                                                                            \
    "INSERT INTO origins VALUES(?1, ?2, ?3) ON CONFLICT(document, " key ")"                        \
    " DO UPDATE SET device = ?3 WHERE origins.device != ?3"

engram_status engram_store_put_origin(engram_store *store, int64_t document,
                                      const engram_origin *origin, bool alone, engram_error *err)
{
    const char *const steps[] = {
        sql_either(store, PUT_ORIGIN("path"), PUT_ORIGIN("md5(path)")),
        "DELETE FROM origins WHERE document = ?1 AND path != ?2",
    };
    return engram_sql_run_all(
        store, steps, alone ? 2 : 1,
        SQL_ARGS(sql_int(document), sql_text(origin->path), sql_size(origin->device)), err);
}

static engram_status visit_origins(sql_rows rows, engram_origin_fn *visit, void *user,
                                   engram_error *err)
{
    engram_status st = ENGRAM_OK;
    while (st == ENGRAM_OK && engram_sql_next(&rows))
        st = visit(&(engram_origin){sql_column_text(&rows, 0), sql_column_size(&rows, 1)}, user,
                   err);
    return engram_sql_end(&rows, st, err);
}

engram_status engram_store_each_rival(engram_store *store, int64_t document, const char *path,
                                      engram_origin_fn *visit, void *user, engram_error *err)
{
    sql_rows rows =
        engram_sql_query(store,
                         "SELECT path, device FROM origins WHERE document = ?1 AND NOT EXISTS"
                         " (SELECT 1 FROM origins WHERE document = ?1 AND path = ?2) ORDER BY path",
                         SQL_ARGS(sql_int(document), sql_text(path)));
    return visit_origins(rows, visit, user, err);
}

engram_status engram_store_each_origin(engram_store *store, int64_t document,
                                       engram_origin_fn *visit, void *user, engram_error *err)
{
    sql_rows rows = engram_sql_query(
        store, "SELECT path, device FROM origins WHERE document = ?1 ORDER BY path",
        SQL_ARGS(sql_int(document)));
    return visit_origins(rows, visit, user, err);
}

engram_status engram_store_find_twin(engram_store *store, const engram_digest *digest,
                                     const char *space, const char *path, int64_t *out,
                                     engram_error *err)
{
    return engram_sql_scalar(
        store,
        "SELECT id FROM documents WHERE digest = ?1 AND (?2 IS NULL OR space = ?2) AND"
        " EXISTS (SELECT 1 FROM origins WHERE document = id AND path != ?3) ORDER BY id LIMIT 1",
        SQL_ARGS(sql_digest(digest), sql_text(space), sql_text(path)), out, err);
}

#define IN_SPACE " (?1 IS NULL OR (SELECT space FROM documents WHERE id = document) = ?1)"

engram_status engram_store_each_file(engram_store *store, const char *folder, const char *space,
                                     engram_origin_fn *visit, void *user, engram_error *err)
{
    sql_rows rows = engram_sql_query(store,
                                     "SELECT path, max(device) FROM origins WHERE" SQL_PATH_UNDER
                                     " AND" IN_SPACE " GROUP BY path ORDER BY path",
                                     SQL_ARGS(sql_text(space), sql_path(folder)));
    return visit_origins(rows, visit, user, err);
}

engram_status engram_store_start_roll(engram_store *store, engram_error *err)
{
    /* On a server it is part of the schema, as only one writer at a time can use it. */
    static const char make[] = "CREATE TEMP TABLE IF NOT EXISTS roll(document INTEGER PRIMARY KEY)";
    engram_status st =
        store->backend->dialect == SQL_SQLITE ? engram_sql_run(store, make, NULL, err) : ENGRAM_OK;
    return st == ENGRAM_OK ? engram_sql_run(store, "DELETE FROM roll", NULL, err) : st;
}

engram_status engram_store_enrol(engram_store *store, int64_t document, bool *again,
                                 engram_error *err)
{
    bool first = false;
    engram_status st =
        engram_sql_change(store, "INSERT INTO roll VALUES(?1) ON CONFLICT DO NOTHING",
                          SQL_ARGS(sql_int(document)), &first, err);
    *again = !first;
    return st;
}

/* Unless ?3, imported text is spared: another file may have come to have its origin's name. */
#define ABSENTEES                                                                                  \
    " FROM origins AS o WHERE path = ?2 AND NOT EXISTS (SELECT 1 FROM roll WHERE document = "      \
    "o.document)"                                                                                  \
    " AND (?3 != 0 OR device != ?4 OR"                                                             \
    " NOT EXISTS (SELECT 1 FROM passages WHERE document = o.document)) AND" IN_SPACE
#define ABSENTEE_ARGS(space, path, all)                                                            \
    SQL_ARGS(sql_text(space), sql_text(path), sql_int(all), sql_size(ENGRAM_UNWATCHED))

static engram_status drop(engram_store *store, const sql_value *args, engram_tally *tally,
                          engram_error *err)
{
    engram_buffer ids = {0};
    sql_rows rows =
        engram_sql_query(store,
                         "SELECT document" ABSENTEES " AND NOT EXISTS (SELECT 1 FROM origins"
                         " WHERE document = o.document AND path != ?2)",
                         args);
    engram_status st = engram_sql_collect_ids(rows, &ids, err);
    if (st == ENGRAM_OK) st = engram_sql_run(store, "DELETE" ABSENTEES, args, err);
    if (st == ENGRAM_OK) st = engram_store_remove_documents(store, &ids, tally, err);
    engram_buffer_free(&ids);
    return st;
}

engram_status engram_store_drop_absentees(engram_store *store, const char *path, const char *space,
                                          engram_tally *tally, engram_error *err)
{
    return drop(store, ABSENTEE_ARGS(space, path, false), tally, err);
}

engram_status engram_store_trust(engram_store *store, const engram_digest *passage,
                                 const char *origin, engram_error *err)
{
    engram_status st = engram_schema_check_current(store, err);
    if (st != ENGRAM_OK) return st;
    return engram_sql_run(store, "INSERT INTO trusted VALUES(?1, ?2) ON CONFLICT DO NOTHING",
                          SQL_ARGS(sql_digest(passage), sql_text(origin)), err);
}

/* A passage is still vouched for while the origin has a document with it, in another space. */
#define DISOWNED                                                                                   \
    " (SELECT passage FROM trusted t WHERE origin = ?1 AND NOT EXISTS (SELECT 1 FROM passages"     \
    " JOIN origins USING(document) WHERE digest = t.passage AND path = ?1))"

/* What was made from foreign KV is no better than it, so every reading goes, and the whole prefix
 * of any document that shared a chunk. */
static engram_status distrust(engram_store *store, const char *path, uint64_t *n_freed,
                              int64_t *n_unread, engram_error *err)
{
    static const char *const steps[] = {
        "DELETE FROM readings WHERE passage IN" DISOWNED,
        "UPDATE cold SET state = " CONDEMNED " WHERE passage IN" DISOWNED,
        "DELETE FROM trusted WHERE passage IN" DISOWNED,
    };
    const sql_value *args = SQL_ARGS(sql_text(path));
    store->searchable_changed = true;
    engram_status st = engram_sql_scalar(
        store, "SELECT count(DISTINCT digest) FROM passages WHERE digest IN" DISOWNED, args,
        n_unread, err);
    if (st == ENGRAM_OK)
        st = engram_kv_delete(store,
                              "DELETE FROM kv WHERE passage IN" DISOWNED " OR key IN" DISOWNED
                              " OR key IN (SELECT key FROM sources WHERE document IN"
                              "   (SELECT document FROM sources WHERE key IN" DISOWNED
                              "))" RETURNING_KV,
                              args, n_freed, err);
    return st == ENGRAM_OK ? engram_sql_run_all(store, steps, ENGRAM_COUNT(steps), args, err) : st;
}

engram_status engram_store_drop_origin(engram_store *store, const char *path, const char *space,
                                       engram_tally *tally, int64_t *n_unread, engram_error *err)
{
    const sql_value *args = ABSENTEE_ARGS(space, path, true);
    int64_t n = 0;
    uint64_t n_before = tally->n_removed;
    engram_status st = engram_store_start_roll(store, err);
    if (st == ENGRAM_OK) st = engram_sql_scalar(store, "SELECT count(*)" ABSENTEES, args, &n, err);
    if (st == ENGRAM_OK) st = drop(store, args, tally, err);
    if (st != ENGRAM_OK) return st;
    tally->n_unchanged += (uint64_t)n - (tally->n_removed - n_before);
    return distrust(store, path, &tally->n_bytes_freed, n_unread, err);
}
