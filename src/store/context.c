#include "store/context.h"

#include "store/sql.h"

#define SELECT_PLACES "SELECT id, document, length(CAST(text AS BLOB)) FROM passages WHERE"
#define THIS_PLACE "(SELECT document, ordinal FROM passages WHERE id = ?1)"

static engram_status goes_on(engram_store *store, int64_t a, int64_t b, bool *out,
                             engram_error *err)
{
    int64_t linked = a == b;
    engram_status st = ENGRAM_OK;
    if (!linked)
        st = engram_sql_scalar(
            store,
            "SELECT 4 * shared >= (SELECT count(*) FROM fields WHERE document IN (?1, ?2))"
            " FROM (SELECT count(*) shared FROM fields a JOIN fields b USING (field)"
            "   WHERE a.document = ?1 AND b.document = ?2)"
            " WHERE shared > 0 AND (SELECT space FROM documents WHERE id = ?1) ="
            "   (SELECT space FROM documents WHERE id = ?2)",
            SQL_ARGS(sql_int(a), sql_int(b)), &linked, err);
    *out = linked != 0;
    return st;
}

/* Fills places from `at` on, one `step` at a time, for as long as each goes on from the last. */
static engram_status walk(engram_store *store, const char *sql, int64_t passage, engram_place *at,
                          ptrdiff_t step, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    bool linked = true;
    sql_rows rows = engram_sql_query(store, sql, SQL_ARGS(sql_int(passage)));
    for (ptrdiff_t i = 0; linked && i <= ENGRAM_REACH && engram_sql_next(&rows); i++) {
        engram_place place = {sql_column_int(&rows, 0), sql_column_int(&rows, 1),
                              sql_column_size(&rows, 2)};
        if (i > 0) st = goes_on(store, at[(i - 1) * step].document, place.document, &linked, err);
        if (linked) at[i * step] = place;
    }
    return engram_sql_end(&rows, st, err);
}

engram_status engram_store_surroundings(engram_store *store, int64_t passage,
                                        engram_surroundings *out, engram_error *err)
{
    static const char back[] =
        SELECT_PLACES " (document, ordinal) <= " THIS_PLACE " ORDER BY document DESC, ordinal DESC";
    static const char on[] =
        SELECT_PLACES " (document, ordinal) >= " THIS_PLACE " ORDER BY document, ordinal";
    *out = (engram_surroundings){0};
    engram_status st = walk(store, back, passage, out->places + ENGRAM_REACH, -1, err);
    return st == ENGRAM_OK ? walk(store, on, passage, out->places + ENGRAM_REACH, 1, err) : st;
}

engram_status engram_store_are_rivals(engram_store *store, int64_t a, int64_t b, bool *out,
                                      engram_error *err)
{
    int64_t rivals = 0;
    engram_status st =
        engram_sql_scalar(store,
                          "SELECT a.document != b.document AND a.digest != b.digest"
                          " FROM passages a, passages b WHERE a.id = ?1 AND b.id = ?2",
                          SQL_ARGS(sql_int(a), sql_int(b)), &rivals, err);
    *out = rivals != 0;
    return st;
}

engram_status engram_store_labels(engram_store *store, int64_t passage, engram_buffer *out,
                                  engram_error *err)
{
    sql_rows rows =
        engram_sql_query(store,
                         "SELECT substr(field, instr(field, '=') + 1, 200) FROM fields WHERE"
                         " document = (SELECT document FROM passages WHERE id = ?1) LIMIT 64",
                         SQL_ARGS(sql_int(passage)));
    while (engram_sql_next(&rows)) engram_buffer_printf(out, "%s\n", sql_column_text(&rows, 0));
    return engram_sql_end(&rows, engram_buffer_status(out, err), err);
}
