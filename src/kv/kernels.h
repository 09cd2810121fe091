/* The inner loops over KV, once per instruction set. All give exactly the scalar one's results. */
#ifndef ENGRAM_KV_KERNELS_H
#define ENGRAM_KV_KERNELS_H

#include "base/half.h"

#include <stddef.h>

enum { ENGRAM_STRIP = 32 };

/* A row of a tile: one channel of a strip of tokens. */
typedef struct {
    _Alignas(64) float of[ENGRAM_STRIP];
} engram_lanes;

/* A code stands for u * (linear + cubic * u^2), where u is its distance from the codes' middle. */
typedef struct {
    uint32_t bits;
    float linear, cubic;
} engram_ladder;

typedef struct {
    const char *name;
    void (*widen)(const engram_half *in, size_t n, float *out);
    void (*narrow)(const float *in, size_t n, engram_half *out);
    void (*dequantise)(const int8_t *in, size_t n, float scale, float *out);

    /* out[column * out_stride + row] = in[row * in_stride + column] */
    void (*transpose)(const engram_half *in, size_t in_stride, size_t n_rows, size_t n_columns,
                      engram_half *out, size_t out_stride);

    /* Rescales n whole rows of a tile, and narrows each to out[row * stride]. */
    void (*narrow_rows)(const engram_lanes *rows, size_t n, const float *gains,
                        const float *offsets, engram_half *out, size_t stride);

    /* From u32[word][ENGRAM_STRIP], at any alignment, to levels times each token's scale. */
    void (*unpack)(const uint8_t *words, size_t dim, const engram_ladder *ladder,
                   const engram_lanes *scales, engram_lanes *out);

    /* The Walsh-Hadamard transform, not normalised. n is a power of two. */
    void (*hadamard)(engram_lanes *rows, size_t n);

    /* out[to] = the sum of matrix[to * to_stride + from * from_stride] * in[from]. n is even. */
    void (*mix)(const float *matrix, size_t to_stride, size_t from_stride, size_t n,
                const engram_lanes *in, engram_lanes *out);

    void (*rescale)(engram_lanes *rows, size_t n, const float *gains, const float *offsets);

    /* RoPE, for one pair. */
    void (*turn)(engram_lanes *first, engram_lanes *second, const float *cosines,
                 const float *sines);
} engram_kv_kernels;

extern const engram_kv_kernels engram_kv_kernels_scalar;
extern const engram_kv_kernels engram_kv_kernels_avx2;
engram_kv_kernels engram_kv_kernels_avx512(void); /* which borrows some of those */

/* The fastest that this CPU runs. */
const engram_kv_kernels *engram_kv_kernels_get(void);

#endif
