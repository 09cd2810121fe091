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

static void narrow_rows(const engram_lanes *rows, size_t n, const float *gains,
                        const float *offsets, engram_half *out, size_t stride)
{
    for (size_t row = 0; row < n; row++, out += stride) {
        prefetch_next_strip(out);
        EACH_LANE(i) out[i] = engram_half_from_float(rows[row].of[i] * gains[row] + offsets[row]);
    }
}

const engram_kv_kernels engram_kv_kernels_scalar = {
    "scalar", widen, narrow, dequantise, transpose, narrow_rows, ENGRAM_TILE_KERNELS};

static engram_kv_kernels best;

static void choose(void)
{
    best = engram_kv_kernels_scalar;
#ifdef __x86_64__
    if (engram_cpu_has_avx2()) best = engram_kv_kernels_avx2;
    if (engram_cpu_has_avx2() && engram_cpu_has_avx512()) best = engram_kv_kernels_avx512();
#endif
}

const engram_kv_kernels *engram_kv_kernels_get(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose);
    return &best;
}
