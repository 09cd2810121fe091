#include "vec/index/encode.h"

#include "base/number.h"

#include <stdlib.h>

enum { CHUNK_BYTES = 1 << 20, TASK_BYTES = 32 << 10 }; /* of codes and originals */

typedef struct {
    const engram_coder *coder;
    const engram_originals *originals;
    const engram_batch *batch;
    size_t first, per_task;
    engram_table table;
    uint8_t *packed; /* the originals */
} chunk;

static bool encode_row(chunk *c, size_t i, float *work, uint8_t *bytes)
{
    const engram_coder *coder = c->coder;
    const float *vector = c->batch->vectors + (c->first + i) * coder->dim;
    uint8_t *planes = bytes + coder->padded;
    engram_coded row = {.id = engram_batch_id(c->batch, c->first + i),
                        .code = {planes, planes + coder->padded / 8}};
    if (!engram_coder_row(coder, vector, work, &row.offset)) return false;
    if (c->originals->size > 0)
        engram_original_pack(c->originals, coder, row.id, vector, work,
                             c->packed + i * c->originals->size);
    if (coder->spreads) engram_coder_spread(coder, true, work, work);
    row.scale = engram_planes_encode(work, coder->padded, coder->bits, bytes, planes);
    engram_table_put(&c->table, i, &row);
    return true;
}

static bool encode_task(void *shared, size_t task)
{
    chunk *c = shared;
    float *work = malloc(2 * c->coder->padded * sizeof *work);
    uint8_t *bytes = malloc(2 * c->coder->padded);
    size_t end = engram_min((task + 1) * c->per_task, c->table.n_rows);
    bool ok = work && bytes;
    for (size_t i = task * c->per_task; ok && i < end; i++) ok = encode_row(c, i, work, bytes);
    free(work);
    free(bytes);
    return ok;
}

/* Names the first row that could not be coded, whichever thread met one first. */
static engram_status explain(const chunk *c, engram_error *err)
{
    for (size_t i = c->first; i < c->first + c->table.n_rows; i++) {
        engram_status st = engram_coder_check(c->coder, c->batch->vectors + i * c->coder->dim,
                                              "row", c->batch->first_row + i, err);
        if (st != ENGRAM_OK) return st;
    }
    return engram_fail_nomem(err);
}

static engram_status encode_chunk(engram_vec *index, chunk *c, engram_rows *rows, size_t n_staged,
                                  engram_error *err)
{
    size_t n = c->table.n_rows;
    if (!engram_pool_run(index->crew.pool, engram_groups(n, c->per_task), encode_task, c))
        return explain(c, err);
    engram_status st = ENGRAM_OK;
    if (c->originals->size > 0)
        st = engram_originals_spill(&index->originals, c->packed, n,
                                    c->table.columns[ENGRAM_PLACES].data, err);
    if (st != ENGRAM_OK) return st;

    engram_handle_write(index);
    st = engram_rows_stage(rows, n_staged + c->first, &c->table, c->batch->first_row + c->first,
                           err);
    engram_handle_unlock(index);
    return st;
}

engram_status engram_encode(engram_vec *index, const engram_coder *coder, const engram_batch *batch,
                            engram_rows *rows, size_t n_staged, engram_error *err)
{
    size_t row_bytes = coder->padded / 2 + index->originals.size;
    size_t per_chunk = engram_min(batch->n, CHUNK_BYTES / row_bytes * index->crew.n_threads);
    chunk c = {
        .coder = coder,
        .originals = &index->originals,
        .batch = batch,
        .per_task = engram_groups(TASK_BYTES, row_bytes),
        .table.shape = engram_shape_with(rows->tail.shape, false, 0),
        .packed = malloc(per_chunk * index->originals.size + 1),
    };
    bool has_room = c.packed && engram_table_reserve(&c.table, per_chunk);
    engram_status st = has_room ? ENGRAM_OK : engram_fail_nomem(err);
    for (; st == ENGRAM_OK && c.first < batch->n; c.first += per_chunk) {
        c.table.n_rows = engram_min(per_chunk, batch->n - c.first);
        st = encode_chunk(index, &c, rows, n_staged, err);
    }
    engram_table_free(&c.table);
    free(c.packed);
    return st;
}
