#include "kv/kernels.h"

#include "base/cpu.h"
#include "kv/kernels_tile.h"

#include <pthread.h>

static void widen(const engram_half *in, size_t n, float *out)
{
    for (size_t i = 0; i < n; i++) out[i] = engram_half_to_float(in[i]);
}

static void narrow(const float *in, size_t n, engram_half *out)
{
    for (size_t i = 0; i < n; i++) out[i] = engram_half_from_float(in[i]);
}

static void dequantise(const int8_t *in, size_t n, float scale, float *out)
{
    for (size_t i = 0; i < n; i++) out[i] = (float)in[i] * scale;
}

static void transpose(const engram_half *in, size_t in_stride, size_t n_rows, size_t n_columns,
                      engram_half *out, size_t out_stride)
{
    for (size_t column = 0; column < n_columns; column++)
        for (size_t row = 0; row < n_rows; row++)
            out[column * out_stride + row] = in[row * in_stride + column];
}

const engram_kv_kernels engram_kv_kernels_scalar = {"scalar",   widen,     narrow,
                                                    dequantise, transpose, ENGRAM_TILE_KERNELS};

static const engram_kv_kernels *best = &engram_kv_kernels_scalar;

static void choose(void)
{
#ifdef __x86_64__
    if (engram_cpu_has_avx2()) best = &engram_kv_kernels_avx2;
#endif
}

const engram_kv_kernels *engram_kv_kernels_get(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose);
    return best;
}
