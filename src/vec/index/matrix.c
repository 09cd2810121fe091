#include "vec/index/matrix.h"

#include "base/number.h"

#include <stdlib.h>

enum {
    BIAS = 64, /* makes the entries unsigned */
    RUN = 32,  /* vectors that share a pass over the matrix */
    RUNS_PER_TASK = 8
};

static size_t padded_rows(const engram_matrix *matrix)
{
    return engram_pad(matrix->n_rows, ENGRAM_MATRIX_GROUP);
}

size_t engram_matrix_size(size_t n_rows, size_t dim)
{
    return n_rows * engram_pad(dim, ENGRAM_VEC_LINE);
}

static uint8_t *row_of(const engram_matrix *matrix, size_t row)
{
    return (uint8_t *)matrix->entries.data + engram_matrix_size(row, matrix->dim);
}

bool engram_matrix_init(engram_matrix *matrix, size_t n_rows, size_t dim)
{
    *matrix = (engram_matrix){n_rows, dim, .scales = calloc(n_rows + 1, sizeof *matrix->scales)};
    return matrix->scales &&
           engram_pages_reserve(&matrix->entries, engram_matrix_size(padded_rows(matrix), dim));
}

bool engram_matrix_load(engram_matrix *matrix, size_t n_rows, size_t dim, const uint8_t *entries,
                        const float *scales)
{
    if (!engram_matrix_init(matrix, n_rows, dim)) return false;
    for (size_t row = 0; row < n_rows; row++) {
        /* Whatever a file holds, the kernels get only what they allow. */
        const uint8_t *from = entries + engram_matrix_size(row, dim);
        uint8_t *to = row_of(matrix, row);
        for (size_t i = 0; i < dim; i++) to[i] = from[i] % (2 * BIAS);
        matrix->scales[row] = scales[row];
    }
    return true;
}

bool engram_matrix_copy(engram_matrix *matrix, const engram_matrix *from)
{
    return engram_matrix_load(matrix, from->n_rows, from->dim, from->entries.data, from->scales);
}

void engram_matrix_free(engram_matrix *matrix)
{
    engram_pages_free(&matrix->entries);
    free(matrix->scales);
    *matrix = (engram_matrix){0};
}

void engram_matrix_get(const engram_matrix *matrix, size_t row, int8_t *levels)
{
    const uint8_t *entries = row_of(matrix, row);
    for (size_t i = 0, n = matrix->dim; i < n; i++) levels[i] = (int8_t)(entries[i] - BIAS);
}

void engram_matrix_set(engram_matrix *matrix, size_t row, const float *values)
{
    uint8_t *entries = row_of(matrix, row);
    matrix->scales[row] = engram_weigh(values, matrix->dim, BIAS - 1, (int8_t *)entries);
    for (size_t i = 0, n = matrix->dim; i < n; i++) entries[i] += BIAS;
}

bool engram_matrix_apply(const engram_matrix *matrix, const engram_vec_kernels *kernels,
                         const int8_t *vectors, const float *scales, size_t n, float *out)
{
    size_t n_rows = matrix->n_rows, n_padded = padded_rows(matrix), dim = matrix->dim;
    int32_t *sums = malloc((n * n_padded + 1) * sizeof *sums);
    if (!sums) return false;
    kernels->multiply(matrix->entries.data, n_padded, vectors, n, dim, sums);
    for (size_t i = 0; i < n; i++) {
        int32_t total = 0;
        for (size_t j = 0; j < dim; j++) total += vectors[i * dim + j];
        for (size_t row = 0; row < n_rows; row++)
            out[i * n_rows + row] =
                (float)(sums[i * n_padded + row] - BIAS * total) * matrix->scales[row] * scales[i];
    }
    free(sums);
    return true;
}

engram_coded engram_sample_expand(engram_row_sample sample, size_t i,
                                  const engram_vec_kernels *kernels, uint8_t *room, int8_t *levels)
{
    engram_shape shape = sample.rows->base.shape;
    engram_coded row = engram_rows_get(sample.rows, sample.chosen[i], room);
    kernels->expand(row.code, shape.bits, shape.n_bytes, levels);
    return row;
}

typedef struct {
    const engram_matrix *matrix;
    engram_row_sample sample;
    const engram_vec_kernels *kernels;
    engram_product_fn *visit;
    void *user;
} sweep;

static bool sweep_task(void *shared, size_t task)
{
    const sweep *s = shared;
    size_t dim = s->matrix->dim, n_rows = s->matrix->n_rows;
    size_t start = task * RUN * RUNS_PER_TASK;
    size_t end = engram_min(start + (size_t)RUN * RUNS_PER_TASK, s->sample.n);
    uint8_t *room = engram_rows_room(s->sample.rows);
    float *products = malloc(RUN * n_rows * sizeof *products), scales[RUN];
    engram_pages levels = {0};
    bool ok = room && products && engram_pages_reserve(&levels, RUN * dim + ENGRAM_VEC_LINE);

    for (size_t at = start; ok && at < end; at += RUN) {
        size_t n = engram_min(RUN, end - at);
        for (size_t i = 0; i < n; i++) {
            int8_t *out = (int8_t *)levels.data + i * dim;
            scales[i] = engram_sample_expand(s->sample, at + i, s->kernels, room, out).scale;
        }
        ok = engram_matrix_apply(s->matrix, s->kernels, levels.data, scales, n, products);
        for (size_t i = 0; ok && i < n; i++) s->visit(s->user, at + i, products + i * n_rows);
    }
    engram_pages_free(&levels);
    free(products);
    free(room);
    return ok;
}

bool engram_matrix_sweep(const engram_matrix *matrix, engram_row_sample sample,
                         const engram_crew *crew, engram_product_fn *visit, void *user)
{
    sweep s = {matrix, sample, crew->kernels, visit, user};
    return engram_pool_run(crew->pool, engram_groups(sample.n, (size_t)RUN * RUNS_PER_TASK),
                           sweep_task, &s);
}
