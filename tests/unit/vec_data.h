/* Seeded vectors, and the exact measures between them. Needs no cmocka, so that cross-compiled
 * programs can use it. The golden files were made from these numbers, so they can never change. */
#ifndef ENGRAM_TESTS_VEC_DATA_H
#define ENGRAM_TESTS_VEC_DATA_H

#include "base/random.h"
#include "engram_vec.h"

#include <math.h>
#include <stdlib.h>

/* Nearly normal. Without log() or cos(), it is the same with every C library. */
static inline float vec_normal(uint64_t *seed)
{
    uint64_t bits = engram_random(seed);
    int32_t sum = 0;
    for (int i = 0; i < 4; i++, bits >>= 16) sum += (int32_t)(bits & 0xFFFF);
    return (float)(sum - 2 * 0xFFFF) / 37837;
}

static inline void *vec_allocate(size_t n, size_t size)
{
    void *zeros = calloc(n + 1, size);
    if (!zeros) abort();
    return zeros;
}

/* Apart from the common part, each coordinate has a variance of about 1. */
typedef struct {
    size_t dim;
    size_t rank;       /* of all but a little noise; 0 for noise alone */
    size_t n_clusters; /* within that rank, or 0 */
    float common;      /* is added to every coordinate */
} vec_source;

static inline void vec_add_structure(vec_source source, const float *basis, uint64_t *seed,
                                     float *row)
{
    uint64_t cluster = source.n_clusters ? engram_random(seed) % source.n_clusters : 0;
    for (size_t r = 0; r < source.rank; r++) {
        float weight = vec_normal(seed);
        if (source.n_clusters) weight = 0.4F * weight + 0.9F * vec_normal(&cluster);
        weight /= sqrtf((float)source.rank);
        for (size_t i = 0; i < source.dim; i++) row[i] += weight * basis[r * source.dim + i];
    }
}

/* Any seed draws from the same distribution. Release the rows with free(). */
static inline float *vec_draw(vec_source source, size_t n, uint64_t seed)
{
    float *rows = vec_allocate(n * source.dim, sizeof *rows);
    float *basis = vec_allocate(source.rank * source.dim, sizeof *basis);
    uint64_t basis_seed = 0xBA515;
    for (size_t i = 0; i < source.rank * source.dim; i++) basis[i] = vec_normal(&basis_seed);
    for (float *row = rows; row < rows + n * source.dim; row += source.dim) {
        for (size_t i = 0; i < source.dim; i++)
            row[i] = source.common + (source.rank ? 0.1F : 1) * vec_normal(&seed);
        vec_add_structure(source, basis, &seed, row);
    }
    free(basis);
    return rows;
}

/* The score that a search should report. */
static inline double vec_measure(engram_vec_metric metric, const float *a, const float *b,
                                 size_t dim)
{
    double ab = 0, aa = 0, bb = 0, distance = 0;
    for (size_t i = 0; i < dim; i++) {
        double x = a[i], y = b[i];
        ab += x * y;
        aa += x * x;
        bb += y * y;
        distance += (x - y) * (x - y);
    }
    if (metric == ENGRAM_VEC_L2) return distance;
    return metric == ENGRAM_VEC_COSINE ? ab / sqrt(aa * bb) : ab;
}

/* Turns a score into a number of which more is better. */
static inline double vec_merit(engram_vec_metric metric, double score)
{
    return metric == ENGRAM_VEC_L2 ? -score : score;
}

#endif
