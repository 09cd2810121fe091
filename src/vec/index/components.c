#include "vec/index/components.h"

#include "base/number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { N_ROUNDS = 3, RUN = ENGRAM_VEC_PADDING };

/* Each round takes the basis to the sample's rows, and back. */
typedef struct {
    engram_row_sample sample;
    const engram_crew *crew;
    size_t n, dim;
    float *basis;    /* n by dim */
    int8_t *columns; /* the sample's levels: dim by sample.n */
    float *scales;   /* of its rows */
    float *loads;    /* n by sample.n */
    engram_matrix by_dim, by_row;
    size_t n_done; /* vectors of the basis that are orthonormal */
} iteration;

static bool transpose_task(void *shared, size_t task)
{
    iteration *it = shared;
    uint8_t *room = engram_rows_room(it->sample.rows);
    int8_t *levels = malloc(RUN * it->dim + ENGRAM_VEC_LINE);
    bool ok = room && levels;
    for (size_t i = 0, row = task * RUN; ok && i < RUN; i++, row++)
        it->scales[row] =
            engram_sample_expand(it->sample, row, it->crew->kernels, room, levels + i * it->dim)
                .scale;
    for (size_t d = 0; ok && d < it->dim; d++)
        for (size_t i = 0; i < RUN; i++)
            it->columns[d * it->sample.n + task * RUN + i] = levels[i * it->dim + d];
    free(levels);
    free(room);
    return ok;
}

static void take_loads(void *shared, size_t row, const float *products)
{
    iteration *it = shared;
    for (size_t i = 0; i < it->n; i++)
        it->loads[i * it->sample.n + row] = products[i] * it->scales[row];
}

static bool combine_task(void *shared, size_t task)
{
    iteration *it = shared;
    float ones[RUN], *products = malloc(RUN * it->n * sizeof *products);
    for (size_t d = 0; d < RUN; d++) ones[d] = 1;
    bool ok = products &&
              engram_matrix_apply(&it->by_row, it->crew->kernels,
                                  it->columns + task * RUN * it->sample.n, ones, RUN, products);
    for (size_t i = 0; ok && i < it->n; i++)
        for (size_t d = 0; d < RUN; d++)
            it->basis[i * it->dim + task * RUN + d] = products[d * it->n + i];
    free(products);
    return ok;
}

/* Takes out of x its part along a unit vector. */
static void deflate(float *restrict x, const float *restrict unit, size_t n)
{
    float sums[RUN] = {0}, along = 0;
    for (size_t at = 0; at < n; at += RUN)
        for (size_t i = 0; i < RUN; i++) sums[i] += x[at + i] * unit[at + i];
    for (size_t i = 0; i < RUN; i++) along += sums[i];
    for (size_t i = 0; i < n; i++) x[i] -= along * unit[i];
}

static bool deflate_task(void *shared, size_t task)
{
    iteration *it = shared;
    for (size_t i = it->n_done - RUN; i < it->n_done; i++)
        deflate(it->basis + (it->n_done + task) * it->dim, it->basis + i * it->dim, it->dim);
    return true;
}

/* A vector of which rounding has left nothing becomes zero. */
static void normalise(float *x, size_t n, double least)
{
    double length = sqrt(engram_dot(x, x, n));
    for (size_t i = 0; i < n; i++) x[i] = length > least ? (float)(x[i] / length) : 0;
}

/* Modified Gram-Schmidt, a run at a time, which stays in the cache while the rest pass by. */
static void orthonormalise(iteration *it)
{
    for (size_t i = 0; i < it->n; i++) normalise(it->basis + i * it->dim, it->dim, 0);
    for (it->n_done = 0; it->n_done < it->n;) {
        float *run = it->basis + it->n_done * it->dim;
        for (size_t i = 0; i < RUN; i++) {
            for (size_t j = 0; j < i; j++) deflate(run + i * it->dim, run + j * it->dim, it->dim);
            normalise(run + i * it->dim, it->dim, 1e-4);
        }
        it->n_done += RUN;
        engram_pool_run(it->crew->pool, it->n - it->n_done, deflate_task, it);
    }
}

static bool iterate(iteration *it)
{
    engram_pool *pool = it->crew->pool;
    if (!engram_pool_run(pool, it->sample.n / RUN, transpose_task, it)) return false;
    /* Rotated axes are as good a start as random vectors. */
    for (size_t i = 0; i < it->n; i++) it->basis[i * it->dim + i] = 1;

    for (size_t round = 0; round < N_ROUNDS; round++) {
        for (size_t i = 0; i < it->n; i++)
            engram_matrix_set(&it->by_dim, i, it->basis + i * it->dim);
        if (!engram_matrix_sweep(&it->by_dim, it->sample, it->crew, take_loads, it)) return false;
        for (size_t i = 0; i < it->n; i++)
            engram_matrix_set(&it->by_row, i, it->loads + i * it->sample.n);
        if (!engram_pool_run(pool, it->dim / RUN, combine_task, it)) return false;
        orthonormalise(it);
    }
    return true;
}

float *engram_components_find(engram_row_sample sample, size_t n, const engram_crew *crew)
{
    size_t dim = sample.rows->base.shape.n_bytes * 8;
    iteration it = {
        .sample = sample,
        .crew = crew,
        .n = n,
        .dim = dim,
        .basis = calloc(n * dim, sizeof *it.basis),
        .columns = calloc(dim * sample.n + ENGRAM_VEC_LINE, 1),
        .scales = malloc(sample.n * sizeof *it.scales),
        .loads = malloc(n * sample.n * sizeof *it.loads),
    };
    bool ok = it.basis && it.columns && it.scales && it.loads &&
              engram_matrix_init(&it.by_dim, n, dim) &&
              engram_matrix_init(&it.by_row, n, sample.n) && iterate(&it);
    engram_matrix_free(&it.by_dim);
    engram_matrix_free(&it.by_row);
    free(it.columns);
    free(it.scales);
    free(it.loads);
    if (ok) return it.basis;
    free(it.basis);
    return NULL;
}
