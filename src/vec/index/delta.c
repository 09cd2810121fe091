#include "vec/index/delta.h"

#include <stdlib.h>

static engram_shape loose_shape(const engram_rows *rows)
{
    return engram_shape_with(rows->tail.shape, false, 0);
}

uint64_t engram_delta_size(const engram_vec *index)
{
    const engram_rows *rows = &index->contents.rows;
    size_t n = rows->tail.n_rows - index->n_saved;
    uint64_t size = index->removed.size + n * index->originals.size;
    for (engram_column i = 0; n > 0 && i < ENGRAM_PLACES; i++)
        size += engram_column_size(loose_shape(rows), i, n);
    return size;
}

engram_status engram_delta_write(const engram_vec *index, engram_writer *w, engram_commit *out)
{
    const engram_rows *rows = &index->contents.rows;
    size_t n = rows->tail.n_rows - index->n_saved;
    engram_table added = {loose_shape(rows)};
    uint32_t *chosen = malloc((n + 1) * sizeof *chosen);
    for (size_t i = 0; chosen && i < n; i++) chosen[i] = (uint32_t)(engram_rows_end(rows) - n + i);
    if (!chosen || !engram_rows_copy(rows, chosen, n, &added)) w->st = engram_fail_nomem(w->err);

    engram_record_put_u64(w, index->removed.size / sizeof(uint32_t));
    engram_record_put_array(w, index->removed.data, index->removed.size);
    engram_status st = engram_record_finish(w, &added, &index->originals, out);
    engram_table_free(&added);
    free(chosen);
    return st;
}

/* Removals come first, even of rows yet to be added, since an id may have been used again. */
static engram_status apply(engram_rows *rows, const uint32_t *removed, size_t n_removed,
                           const engram_table *added, engram_error *err)
{
    size_t end = engram_rows_end(rows) + added->n_rows;
    if (end > ENGRAM_MAX_ROWS) return engram_fail(err, ENGRAM_ERR_INVALID, "it has too many rows");
    if (!engram_pages_reserve(&rows->dead, engram_bits_size(end))) return engram_fail_nomem(err);
    for (size_t i = 0; i < n_removed; i++) {
        if (removed[i] >= end || engram_bit(rows->dead.data, removed[i]))
            return engram_fail(err, ENGRAM_ERR_INVALID, "it removes a row that it lacks");
        engram_rows_mark(rows, removed[i], true);
    }
    engram_status st = engram_rows_stage(rows, 0, added, engram_rows_end(rows), err);
    if (st == ENGRAM_OK) rows->tail.n_rows += added->n_rows;
    return st;
}

engram_status engram_delta_read(engram_vec *index, engram_record *record, engram_error *err)
{
    engram_rows *rows = &index->contents.rows;
    uint64_t n_removed = engram_read_u64(&record->body);
    const uint32_t *removed = engram_record_take_array(record, n_removed, sizeof *removed);
    engram_table added = {loose_shape(rows)};
    engram_status st;
    if (!engram_record_take_table(record, index->originals.size, &added))
        st = engram_fail_nomem(err);
    else if (record->body.failed || !engram_early_is_over(&index->early))
        st = engram_fail(err, ENGRAM_ERR_INVALID, "a change to it is malformed");
    else
        st = apply(rows, removed, n_removed, &added, err);

    for (size_t i = 0; i < added.n_rows; i++)
        engram_handle_note_id(index, engram_table_id(&added, i));
    engram_table_free(&added);
    return st;
}
