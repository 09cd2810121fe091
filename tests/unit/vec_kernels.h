/* Compares a set of kernels with the scalar ones. Needs no cmocka, so that it can be
 * cross-compiled. Arrays are unaligned, and no longer than kernels.h promises, so that a sanitizer
 * sees overruns. */
#ifndef ENGRAM_TESTS_VEC_KERNELS_H
#define ENGRAM_TESTS_VEC_KERNELS_H

#include "base/buffer.h"
#include "base/number.h"
#include "vec/kernels.h"
#include "vec_data.h"

#include <stdio.h>
#include <string.h>

/* The extremes make the greatest sums of either sign. */
typedef enum { RANDOM, MOST_POSITIVE, MOST_NEGATIVE, N_FILLS } filling;

enum { MAX_BLOCKS = 5, MAX_ROWS = MAX_BLOCKS * ENGRAM_VEC_BLOCK, MAX_ARRAYS = 8 };

typedef struct {
    const engram_vec_kernels *kernels;
    filling fill;
    uint64_t seed;
    void *arrays[MAX_ARRAYS];
    size_t n_arrays;
} comparison;

/* n bytes: random up to `most`, or else all `extreme`. */
static inline uint8_t *draw_bytes(comparison *c, size_t n, unsigned most, int extreme)
{
    uint8_t *bytes = c->arrays[c->n_arrays++] = vec_allocate(n, 1);
    for (size_t i = 1; i <= n; i++)
        bytes[i] =
            c->fill == RANDOM ? (uint8_t)(engram_random(&c->seed) % (most + 1)) : (uint8_t)extreme;
    return bytes + 1;
}

static inline const float *draw_scales(comparison *c, size_t n, bool with_nans)
{
    float *scales = c->arrays[c->n_arrays++] = vec_allocate(n, sizeof *scales);
    for (size_t i = 1; i <= n; i++)
        scales[i] = with_nans && i % 7 == 3 ? NAN : vec_normal(&c->seed);
    return scales + 1;
}

static inline bool same_bytes(const void *a, const void *b, size_t n)
{
    return memcmp(a, b, n) == 0;
}

static inline bool unpack_agrees(comparison *c, size_t n_lines)
{
    size_t n = n_lines * ENGRAM_VEC_LINE;
    uint8_t table[16], *codes = draw_bytes(c, n, 255, c->fill == MOST_POSITIVE ? 255 : 0);
    uint8_t *want = draw_bytes(c, 2 * n, 0, 0), *got = draw_bytes(c, 2 * n, 0, 0);
    engram_quantiser_levels(table);
    engram_vec_kernels_scalar.unpack(codes, n_lines, table, want);
    c->kernels->unpack(codes, n_lines, table, got);
    return same_bytes(got, want, 2 * n);
}

static inline bool score_agrees(comparison *c, size_t dim)
{
    engram_vec_query query = {0};
    const uint8_t *weights = draw_bytes(c, dim, 126, c->fill == MOST_POSITIVE ? 126 : 0);
    for (size_t i = 0; i < dim; i++) {
        query.weights[i] = (int8_t)(weights[i] - 63);
        query.bias += query.weights[i] * ENGRAM_VEC_LEVEL_OFFSET;
    }
    engram_scan_tile tile = {draw_bytes(c, MAX_ROWS * dim, 255, 255),
                             draw_scales(c, MAX_ROWS, true), 0, dim / ENGRAM_VEC_WORD, 1000};
    const float floors[] = {-INFINITY, 0, 5000, INFINITY};
    bool same = true;
    for (; tile.n_blocks <= MAX_BLOCKS; tile.n_blocks++) {
        for (size_t i = 0; i < ENGRAM_COUNT(floors); i++) {
            engram_match want[MAX_ROWS], got[MAX_ROWS];
            size_t n = engram_vec_kernels_scalar.score(&tile, &query, floors[i], want);
            same = same && c->kernels->score(&tile, &query, floors[i], got) == n &&
                   same_bytes(got, want, n * sizeof *got);
        }
    }
    return same;
}

static inline bool sift_agrees(comparison *c, size_t n_bytes)
{
    size_t n_blocks = n_bytes > 256 ? 2 : MAX_BLOCKS, n_rows = n_blocks * ENGRAM_VEC_BLOCK;
    engram_plane plane = {.n_bytes = n_bytes};
    plane.blocks = draw_bytes(c, n_rows * n_bytes, 255, c->fill == MOST_POSITIVE ? 255 : 0);
    plane.sign_scales = draw_scales(c, n_rows, false);
    plane.scales = draw_scales(c, n_rows, false);
    plane.offsets = draw_scales(c, n_rows, true);
    engram_sieve sieve = {.middle = 30.5F * (float)n_bytes, .step = 0.37F, .margin = 1.3F};
    sieve.lean = -0.7F;
    sieve.low = draw_bytes(c, 16 * n_bytes, ENGRAM_SIEVE_MAX, ENGRAM_SIEVE_MAX);
    sieve.high = draw_bytes(c, 16 * n_bytes, ENGRAM_SIEVE_MAX, ENGRAM_SIEVE_MAX);

    /* The last floor is a row's own bound, which must not pass. */
    engram_match want[MAX_ROWS], got[MAX_ROWS];
    engram_vec_kernels_scalar.sift(&plane, 1, 2, &sieve, -INFINITY, want);
    const float floors[] = {-INFINITY, 0, INFINITY, want[0].score};
    const size_t firsts[] = {0, 1, n_blocks};
    bool same = true;
    for (size_t i = 0; i < ENGRAM_COUNT(floors); i++) {
        for (const size_t *first = firsts; first < firsts + ENGRAM_COUNT(firsts); first++) {
            size_t n =
                engram_vec_kernels_scalar.sift(&plane, *first, n_blocks, &sieve, floors[i], want);
            same = same &&
                   c->kernels->sift(&plane, *first, n_blocks, &sieve, floors[i], got) == n &&
                   same_bytes(got, want, n * sizeof *got);
        }
    }
    return same;
}

static inline engram_code draw_code(comparison *c, size_t n_bytes)
{
    const uint8_t *signs =
        draw_bytes(c, n_bytes + ENGRAM_VEC_LINE, 255, c->fill == MOST_POSITIVE ? 0 : 255);
    return (engram_code){signs, draw_bytes(c, 3 * n_bytes + ENGRAM_VEC_LINE, 255, 255)};
}

static inline bool dot_agrees(comparison *c, size_t n_bytes)
{
    engram_code code = draw_code(c, n_bytes);
    engram_weights weights = {n_bytes, engram_pad(n_bytes, ENGRAM_VEC_LINE)};
    weights.signs = draw_bytes(c, weights.stride, 255, 0);
    weights.sizes = draw_bytes(c, 8 * weights.stride, 127, 127);
    for (size_t bit = 0; bit < 8; bit++)
        memset(weights.sizes + bit * weights.stride + n_bytes, 0, weights.stride - n_bytes);
    bool same = true;
    for (unsigned bits = 1; bits <= 4; bits *= 2)
        same = same && c->kernels->dot(code, bits, &weights) ==
                           engram_vec_kernels_scalar.dot(code, bits, &weights);
    return same;
}

static inline bool expand_agrees(comparison *c, size_t n_bytes)
{
    engram_code code = draw_code(c, n_bytes);
    int8_t *want = (int8_t *)draw_bytes(c, 8 * n_bytes + ENGRAM_VEC_LINE, 0, 0);
    int8_t *got = (int8_t *)draw_bytes(c, 8 * n_bytes + ENGRAM_VEC_LINE, 0, 0);
    bool same = true;
    for (unsigned bits = 1; bits <= 4; bits *= 2) {
        engram_vec_kernels_scalar.expand(code, bits, n_bytes, want);
        c->kernels->expand(code, bits, n_bytes, got);
        same = same && same_bytes(got, want, 8 * n_bytes);
    }
    return same;
}

static inline bool multiply_agrees(comparison *c, size_t dim)
{
    enum { N_ROWS = 2 * ENGRAM_MATRIX_GROUP, N_VECTORS = 5 };
    size_t stride = engram_pad(dim, ENGRAM_VEC_LINE);
    uint8_t *matrix = draw_bytes(c, N_ROWS * stride, 127, 127);
    for (size_t row = 0; row < N_ROWS; row++) memset(matrix + row * stride + dim, 0, stride - dim);
    const int8_t *vectors = (int8_t *)draw_bytes(c, N_VECTORS * dim + ENGRAM_VEC_LINE, 255,
                                                 c->fill == MOST_POSITIVE ? 127 : -127);
    bool same = true;
    for (size_t n = dim > 4096 ? N_VECTORS : 0; n <= N_VECTORS; n++) {
        int32_t want[N_ROWS * N_VECTORS] = {0}, got[N_ROWS * N_VECTORS] = {0};
        engram_vec_kernels_scalar.multiply(matrix, N_ROWS, vectors, n, dim, want);
        c->kernels->multiply(matrix, N_ROWS, vectors, n, dim, got);
        same = same && same_bytes(got, want, sizeof want);
    }
    return same;
}

static inline bool agrees(const engram_vec_kernels *kernels, const char *name,
                          bool (*compare)(comparison *, size_t), size_t size)
{
    for (filling fill = 0; fill < N_FILLS; fill++) {
        comparison c = {kernels, fill, size};
        bool same = compare(&c, size);
        while (c.n_arrays > 0) free(c.arrays[--c.n_arrays]);
        if (same) continue;
        fprintf(stderr, "%s %s differs at size %zu, filling %d\n", kernels->name, name, size, fill);
        return false;
    }
    return true;
}

static inline bool long_kernels_agree(const engram_vec_kernels *kernels, size_t dim)
{
    return agrees(kernels, "sift", sift_agrees, dim / 8) &&
           agrees(kernels, "dot", dot_agrees, dim / 8) &&
           agrees(kernels, "expand", expand_agrees, dim / 8) &&
           agrees(kernels, "multiply", multiply_agrees, dim);
}

/* Prints the first difference. */
static inline bool vec_kernels_agree(const engram_vec_kernels *kernels)
{
    enum { STEP = ENGRAM_VEC_PADDING };
    bool same = true;
    for (size_t n_lines = 0; n_lines < 10; n_lines++)
        same = same && agrees(kernels, "unpack", unpack_agrees, n_lines);
    for (size_t dim = STEP; dim <= ENGRAM_VEC_MAX_DIM; dim += STEP)
        same = same && agrees(kernels, "score", score_agrees, dim);
    for (size_t dim = STEP; dim <= 1120; dim += STEP)
        same = same && long_kernels_agree(kernels, dim);

    /* Around where sums outgrow 16 bits, and up to the limit on dimensions. */
    const size_t long_dims[] = {2880, 8160, 8192, 8224, 8480, 16416, 131072};
    for (size_t i = 0; i < ENGRAM_COUNT(long_dims); i++)
        same = same && long_kernels_agree(kernels, long_dims[i]);
    return same;
}

#endif
