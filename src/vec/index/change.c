/* Adding and removing. Whatever can fail is done before anything that a search could notice. */
#include "base/options.h"
#include "vec/index/encode.h"

#include <inttypes.h>

/* Codes a batch behind the tail, where searches do not look until it is counted. */
static engram_status append(engram_vec *index, const engram_batch *batch, bool defer,
                            engram_error *err)
{
    engram_status st = engram_encode(index, &index->coder, batch, &index->contents.rows, 0, err);
    if (st != ENGRAM_OK) return st;

    engram_contents grown = index->contents, merged;
    grown.rows.tail.n_rows += batch->n;
    if (!defer && engram_contents_are_stale(&grown, &index->settings)) {
        st = engram_contents_merge(&grown, &index->settings, &index->crew, &merged, err);
        if (st == ENGRAM_OK) engram_handle_replace(index, &merged, NULL);
        return st;
    }
    engram_handle_write(index);
    index->contents.rows.tail.n_rows += batch->n;
    engram_handle_unlock(index);
    return ENGRAM_OK;
}

/* Codes the early rows and a batch about a new centre. */
static engram_status start_over(engram_vec *index, const engram_batch *batch, bool defer,
                                engram_error *err)
{
    const engram_settings *settings = &index->settings;
    engram_batch kept = engram_early_batch(&index->early);
    engram_contents fresh = {0};
    engram_coder coder;
    bool fitted =
        engram_coder_init(&coder, settings) && engram_early_fit(&index->early, batch, &coder);
    engram_table empty = {engram_contents_shape(settings)};
    engram_status st = fitted ? engram_rows_init(&fresh.rows, empty, err) : engram_fail_nomem(err);
    if (st == ENGRAM_OK) st = engram_encode(index, &coder, &kept, &fresh.rows, 0, err);
    if (st == ENGRAM_OK) st = engram_encode(index, &coder, batch, &fresh.rows, kept.n, err);
    fresh.rows.tail.n_rows = kept.n + batch->n;

    if (st == ENGRAM_OK && !defer && engram_contents_are_stale(&fresh, settings)) {
        engram_contents unmerged = fresh;
        st = engram_contents_merge(&unmerged, settings, &index->crew, &fresh, err);
        engram_contents_free(&unmerged);
    }
    if (st == ENGRAM_OK) {
        engram_handle_replace(index, &fresh, &coder);
    } else {
        engram_contents_free(&fresh);
        engram_coder_free(&coder);
    }
    return st;
}

static engram_status add(engram_vec *index, const engram_batch *batch, bool defer,
                         engram_error *err)
{
    if (batch->n > ENGRAM_MAX_ROWS - engram_rows_end(&index->contents.rows))
        return engram_fail(err, ENGRAM_ERR_LIMIT, "an index cannot pass the limit of %d rows",
                           ENGRAM_MAX_ROWS);
    if (!batch->ids && batch->n > UINT64_MAX - batch->first_id)
        return engram_fail(err, ENGRAM_ERR_LIMIT,
                           "no ids are left above the largest in use, so the rows need their own");

    bool outgrown = batch->n > 0 && engram_early_is_outgrown(&index->early, batch->n);
    engram_early early;
    engram_status st = engram_early_extend(&index->early, batch, index->coder.dim, &early)
                           ? (outgrown ? start_over : append)(index, batch, defer, err)
                           : engram_fail_nomem(err);
    if (st != ENGRAM_OK) {
        engram_handle_write(index);
        engram_table_trim(&index->contents.rows.tail);
        engram_handle_unlock(index);
        engram_early_free(&early);
        return st;
    }
    engram_early_free(&index->early);
    index->early = early;
    for (size_t i = batch->n; i-- > 0;) engram_handle_note_id(index, engram_batch_id(batch, i));
    return ENGRAM_OK;
}

engram_status engram_vec_add(engram_vec *index, const float *vectors, size_t n, size_t dim,
                             const uint64_t *ids, const engram_vec_add_options *options,
                             engram_error *err)
{
    engram_vec_add_options o;
    engram_status st = engram_take_options(&o, sizeof o, options, err);
    if (st == ENGRAM_OK) st = engram_settings_match(&index->settings, dim, err);
    if (st != ENGRAM_OK) return st;

    pthread_mutex_lock(&index->writer);
    st = add(index, &(engram_batch){vectors, n, ids, index->next_id, o.first_row}, o.defer, err);
    pthread_mutex_unlock(&index->writer);
    return st;
}

/* Marks the rows and notes their numbers, or if one is missing, leaves them all. */
static engram_status mark(engram_rows *rows, const uint64_t *ids, size_t n, uint32_t *numbers,
                          engram_error *err)
{
    size_t i = 0;
    for (; i < n && (numbers[i] = engram_rows_find(rows, ids[i])) != ENGRAM_NO_ROW; i++)
        engram_rows_mark(rows, numbers[i], true);
    if (i == n) return ENGRAM_OK;

    uint64_t id = ids[i];
    while (i-- > 0) engram_rows_mark(rows, numbers[i], false);
    if (engram_rows_find(rows, id) != ENGRAM_NO_ROW)
        return engram_fail(err, ENGRAM_ERR_INVALID, "id %" PRIu64 " is given twice", id);
    return engram_fail(err, ENGRAM_ERR_NOT_FOUND, "no row has id %" PRIu64, id);
}

engram_status engram_vec_remove(engram_vec *index, const uint64_t *ids, size_t n, engram_error *err)
{
    pthread_mutex_lock(&index->writer);
    size_t before = index->removed.size;
    uint32_t *numbers = engram_buffer_extend(&index->removed, n * sizeof *numbers);
    index->removed.failed = false;
    engram_handle_write(index);
    engram_status st =
        numbers ? mark(&index->contents.rows, ids, n, numbers, err) : engram_fail_nomem(err);
    engram_handle_unlock(index);

    if (st != ENGRAM_OK) engram_buffer_truncate(&index->removed, before);
    for (size_t i = 0; st == ENGRAM_OK && i < n; i++)
        engram_early_remove(&index->early, ids[i], index->coder.dim);
    if (engram_rows_live(&index->contents.rows) == 0 && engram_early_is_over(&index->early)) {
        index->early.n_centred = 0; /* what comes next may be nothing like what was here */
        index->is_rearranged = true;
    }
    pthread_mutex_unlock(&index->writer);
    return st;
}
