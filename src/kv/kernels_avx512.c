#include "kv/kernels.h"

#include "kv/kernels_tile.h"

#include <immintrin.h>

enum { LANES = 16 };

static void narrow_rows(const engram_lanes *rows, size_t n, const float *gains,
                        const float *offsets, engram_half *out, size_t stride)
{
    for (size_t row = 0; row < n; row++, out += stride) {
        __m512 gain = _mm512_set1_ps(gains[row]), offset = _mm512_set1_ps(offsets[row]);
        prefetch_next_strip(out);
        for (size_t i = 0; i < ENGRAM_STRIP; i += LANES) {
            __m512 x = _mm512_add_ps(_mm512_mul_ps(_mm512_load_ps(rows[row].of + i), gain), offset);
            _mm256_storeu_si256((void *)(out + i), _mm512_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
        }
    }
}

engram_kv_kernels engram_kv_kernels_avx512(void)
{
    const engram_kv_kernels *rest = &engram_kv_kernels_avx2;
    return (engram_kv_kernels){"avx512",        rest->widen, rest->narrow,       rest->dequantise,
                               rest->transpose, narrow_rows, ENGRAM_TILE_KERNELS};
}
