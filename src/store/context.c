#include "store/context.h"

#include "store/sql.h"

#include <stdlib.h>

#define SELECT_PLACE "SELECT n.id, n.document, octet_length(n.text) FROM passages n"

/* The passage `n` that is beside ?1, if it goes on from that. */
#define SELECT_NEIGHBOUR(side, order)                                                              \
    SELECT_PLACE                                                                                   \
    ", passages p WHERE p.id = ?1 AND n.id = (SELECT id FROM passages"                             \
    "   WHERE (document, ordinal) " side " (p.document, p.ordinal)"                                \
    "   ORDER BY document " order ", ordinal " order " LIMIT 1)"                                   \
    " AND (n.document = p.document OR ("                                                           \
    "   nullif((SELECT count(*) FROM fields WHERE document IN (p.document, n.document)), 0)"       \
    "     <= 4 * (SELECT count(*) FROM fields a JOIN fields b USING (field)"                       \
    "       WHERE a.document = p.document AND b.document = n.document)"                            \
    "   AND (SELECT space FROM documents WHERE id = p.document) ="                                 \
    "     (SELECT space FROM documents WHERE id = n.document)))"

/* Fills one place of each of the surroundings, from the passage in `ids`. */
static engram_status fill(engram_store *store, const char *sql, const int64_t *ids, size_t n,
                          size_t place, engram_surroundings *out, engram_error *err)
{
    sql_rows rows = engram_sql_query_each(store, sql, ids, n, NULL);
    while (engram_sql_next(&rows))
        out[rows.run].places[place] = (engram_place){
            sql_column_int(&rows, 0), sql_column_int(&rows, 1), sql_column_size(&rows, 2)};
    return engram_sql_end(&rows, ENGRAM_OK, err);
}

/* Goes one place further, for all at once. */
static engram_status step(engram_store *store, size_t from, size_t to, engram_surroundings *out,
                          size_t n, engram_error *err)
{
    int64_t *ids = calloc(n + 1, sizeof *ids);
    if (!ids) return engram_fail_nomem(err);
    for (size_t i = 0; i < n; i++) ids[i] = out[i].places[from].passage;
    const char *sql = to < from ? SELECT_NEIGHBOUR("<", "DESC") : SELECT_NEIGHBOUR(">", "ASC");
    engram_status st = fill(store, sql, ids, n, to, out, err);
    free(ids);
    return st;
}

engram_status engram_store_surroundings_of(engram_store *store, const int64_t *passages, size_t n,
                                           engram_surroundings *out, engram_error *err)
{
    memset(out, 0, n * sizeof *out);
    engram_status st =
        fill(store, SELECT_PLACE " WHERE id = ?1", passages, n, ENGRAM_REACH, out, err);
    for (size_t i = 0; st == ENGRAM_OK && i < ENGRAM_REACH; i++) {
        st = step(store, ENGRAM_REACH - i, ENGRAM_REACH - i - 1, out, n, err);
        if (st == ENGRAM_OK) st = step(store, ENGRAM_REACH + i, ENGRAM_REACH + i + 1, out, n, err);
    }
    return st;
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

#define SELECT_LABELS(find)                                                                        \
    "SELECT substr(field, " find "(field, '=') + 1, 200) FROM fields WHERE"                        \
    " document = (SELECT document FROM passages WHERE id = ?1) ORDER BY field LIMIT 64"

engram_status engram_store_labels_of(engram_store *store, const int64_t *passages, size_t n,
                                     engram_buffer *out, engram_error *err)
{
    const char *sql = sql_either(store, SELECT_LABELS("instr"), SELECT_LABELS("strpos"));
    engram_status st = ENGRAM_OK;
    sql_rows rows = engram_sql_query_each(store, sql, passages, n, NULL);
    while (st == ENGRAM_OK && engram_sql_next(&rows)) {
        engram_buffer_printf(&out[rows.run], "%s\n", sql_column_text(&rows, 0));
        st = engram_buffer_status(&out[rows.run], err);
    }
    return engram_sql_end(&rows, st, err);
}
