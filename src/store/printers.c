#include "store/printers.h"

#include "store/schema.h"
#include "store/sql.h"

#include <stdio.h>

engram_status engram_store_put_printer(engram_store *store, engram_printer *printer,
                                       const engram_buffer *anchors, engram_error *err)
{
    const engram_printer *p = printer;
    engram_status st = engram_schema_check_current(store, err);
    if (st != ENGRAM_OK) return st;
    return engram_sql_scalar(
        store,
        "INSERT INTO printers(reader, space, dim, kind, model, anchors, turn)"
        " VALUES(?1, ?2, ?3, ?4, ?5, ?6, (SELECT coalesce(max(turn), 0) + 1 FROM printers))"
        " ON CONFLICT(reader, space, dim) DO UPDATE SET kind = ?4, model = ?5,"
        " anchors = coalesce(?6, printers.anchors), turn = excluded.turn RETURNING id",
        SQL_ARGS(sql_int(p->reader), sql_digest(&p->space), sql_size(p->dim), sql_text(p->kind),
                 sql_text(p->model),
                 anchors ? sql_blob(anchors->data, anchors->size) : sql_blob(NULL, 0)),
        &printer->id, err);
}

engram_status engram_store_get_printers(engram_store *store, engram_buffer *printers,
                                        engram_error *err)
{
    sql_rows rows = engram_sql_query(
        store,
        "SELECT id, reader, space, dim, kind, model FROM printers p"
        " WHERE dim BETWEEN 1 AND 65536 AND"
        "  CASE WHEN reader = 0 THEN EXISTS (SELECT 1 FROM imports WHERE printer = p.id)"
        "  ELSE EXISTS (SELECT 1 FROM readings WHERE reader = p.reader) END"
        " ORDER BY reader = 0, turn DESC",
        NULL);
    while (engram_sql_next(&rows)) {
        engram_printer p = {sql_column_int(&rows, 0), sql_column_int(&rows, 1),
                            sql_column_digest(&rows, 2), sql_column_size(&rows, 3)};
        snprintf(p.kind, sizeof p.kind, "%s", sql_column_text(&rows, 4));
        snprintf(p.model, sizeof p.model, "%s", sql_column_text(&rows, 5));
        engram_buffer_put(printers, &p, sizeof p);
    }
    return engram_sql_end(&rows, engram_buffer_status(printers, err), err);
}

engram_status engram_store_get_anchors(engram_store *store, int64_t printer, engram_buffer *anchors,
                                       engram_error *err)
{
    sql_rows rows = engram_sql_query(store, "SELECT anchors FROM printers WHERE id = ?1",
                                     SQL_ARGS(sql_int(printer)));
    if (engram_sql_next(&rows)) {
        sql_value stored = sql_column_blob(&rows, 0);
        engram_buffer_put(anchors, stored.bytes, stored.size);
    }
    engram_status st = engram_sql_end(&rows, engram_buffer_status(anchors, err), err);
    if (st != ENGRAM_OK || anchors->size > 0) return st;
    return engram_fail(err, ENGRAM_ERR_NOT_FOUND,
                       "a certificate has no anchors to bridge models with; import any "
                       "`export --fingerprints` of its model");
}

engram_status engram_store_put_import(engram_store *store, int64_t document, int64_t printer,
                                      const engram_buffer *vector, engram_error *err)
{
    return engram_sql_run(
        store,
        "INSERT INTO imports VALUES(?1,"
        " (SELECT coalesce(max(ordinal) + 1, 0) FROM imports WHERE document = ?1), ?2, ?3)",
        SQL_ARGS(sql_int(document), sql_int(printer), sql_blob(vector->data, vector->size)), err);
}

engram_status engram_store_drop_imports(engram_store *store, int64_t document, engram_error *err)
{
    return engram_sql_run(store, "DELETE FROM imports WHERE document = ?1",
                          SQL_ARGS(sql_int(document)), err);
}

/* ?1 is the space, and ?2 the document or 0. A range lets the index find the one document. */
#define IN_SCOPE                                                                                   \
    " document BETWEEN ?2 AND coalesce(nullif(?2, 0), 9223372036854775807) AND"                    \
    " (?2 != 0 OR ?1 IS NULL OR (SELECT space FROM documents WHERE id = document) = ?1)"           \
    " ORDER BY document, ordinal"

engram_status engram_store_each_print(engram_store *store, const engram_print_scope *scope,
                                      engram_stored_print_fn *visit, void *user, engram_error *err)
{
    static const char *const sources[] = {
        "SELECT document, (SELECT id FROM printers WHERE reader = r.reader LIMIT 1), digest, keys"
        " FROM passages LEFT JOIN readings r ON r.id = (SELECT readings.id FROM printers"
        "  CROSS JOIN readings WHERE readings.reader = printers.reader AND passage = digest"
        "  AND kind = ?3 ORDER BY turn DESC LIMIT 1) WHERE" IN_SCOPE,
        "SELECT document, printer, (SELECT digest FROM documents WHERE id = document), vector"
        " FROM imports WHERE" IN_SCOPE,
    };
    const sql_value *args =
        SQL_ARGS(sql_text(scope->space), sql_int(scope->document), sql_text(scope->kind));
    engram_status st = ENGRAM_OK;
    for (size_t i = 0; st == ENGRAM_OK && i < ENGRAM_COUNT(sources); i++) {
        sql_rows rows = engram_sql_query(store, sources[i], args);
        while (st == ENGRAM_OK && engram_sql_next(&rows)) {
            sql_value vector = sql_column_blob(&rows, 3);
            engram_stored_print print = {sql_column_int(&rows, 0), sql_column_int(&rows, 1),
                                         sql_column_digest(&rows, 2), vector.bytes, vector.size};
            st = visit(&print, user, err);
        }
        st = engram_sql_end(&rows, st, err);
    }
    return st;
}

engram_status engram_store_each_pair(engram_store *store, int64_t first, int64_t second,
                                     size_t limit, engram_stored_pair_fn *visit, void *user,
                                     engram_error *err)
{
    sql_rows rows = engram_sql_query(
        store,
        "SELECT a.passage, title, text, a.keys, b.keys FROM readings a"
        " CROSS JOIN passages p CROSS JOIN documents d"
        " LEFT JOIN readings b ON b.passage = a.passage AND b.reader = ?2"
        " WHERE a.reader = ?1 AND p.id = (SELECT min(id) FROM passages WHERE digest = a.passage)"
        " AND d.id = p.document ORDER BY a.passage LIMIT ?3",
        SQL_ARGS(sql_int(first), sql_int(second), sql_size(limit)));
    engram_status st = ENGRAM_OK;
    while (st == ENGRAM_OK && engram_sql_next(&rows)) {
        sql_value text = sql_column_blob(&rows, 2);
        sql_value a = sql_column_blob(&rows, 3), b = sql_column_blob(&rows, 4);
        engram_stored_pair pair = {.digest = sql_column_digest(&rows, 0),
                                   .title = sql_column_text(&rows, 1),
                                   .text = text.bytes,
                                   .size = text.size,
                                   .first = {a.bytes, a.size},
                                   .second = {b.bytes, b.size}};
        st = visit(&pair, user, err);
    }
    return engram_sql_end(&rows, st, err);
}
