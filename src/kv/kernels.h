/* The loops over KV that a compiler cannot vectorise unaided, once per instruction set. All give
 * exactly the scalar one's results. */
#ifndef ENGRAM_KV_KERNELS_H
#define ENGRAM_KV_KERNELS_H

#include "base/half.h"

#include <stddef.h>

typedef struct {
    const char *name;
    void (*widen)(const engram_half *in, size_t n, float *out);
    void (*narrow)(const float *in, size_t n, engram_half *out);
    void (*dequantise)(const int8_t *in, size_t n, float scale, float *out);

    /* out[column * out_stride + row] = in[row * in_stride + column] */
    void (*transpose)(const engram_half *in, size_t in_stride, size_t n_rows, size_t n_columns,
                      engram_half *out, size_t out_stride);
} engram_kv_kernels;

extern const engram_kv_kernels engram_kv_kernels_scalar;
extern const engram_kv_kernels engram_kv_kernels_avx2;

/* The fastest that this CPU runs. */
const engram_kv_kernels *engram_kv_kernels_get(void);

#endif
