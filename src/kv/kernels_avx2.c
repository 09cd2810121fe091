#include "kv/kernels.h"

#include "kv/kernels_tile.h"

#include <immintrin.h>

enum { LANES = 8, BLOCK_ROWS = 2 * LANES };

static void widen(const engram_half *in, size_t n, float *out)
{
    size_t i = 0;
    for (; i + LANES <= n; i += LANES)
        _mm256_storeu_ps(out + i, _mm256_cvtph_ps(_mm_loadu_si128((const void *)(in + i))));
    for (; i < n; i++) out[i] = engram_half_to_float(in[i]);
}

static void narrow(const float *in, size_t n, engram_half *out)
{
    size_t i = 0;
    for (; i + LANES <= n; i += LANES)
        _mm_storeu_si128((void *)(out + i),
                         _mm256_cvtps_ph(_mm256_loadu_ps(in + i), _MM_FROUND_TO_NEAREST_INT));
    for (; i < n; i++) out[i] = engram_half_from_float(in[i]);
}

static void dequantise(const int8_t *in, size_t n, float scale, float *out)
{
    size_t i = 0;
    for (; i + LANES <= n; i += LANES) {
        __m256i whole = _mm256_cvtepi8_epi32(_mm_loadl_epi64((const void *)(in + i)));
        _mm256_storeu_ps(out + i, _mm256_mul_ps(_mm256_cvtepi32_ps(whole), _mm256_set1_ps(scale)));
    }
    for (; i < n; i++) out[i] = (float)in[i] * scale;
}

static void narrow_rows(const engram_lanes *rows, size_t n, const float *gains,
                        const float *offsets, engram_half *out, size_t stride)
{
    for (size_t row = 0; row < n; row++, out += stride) {
        __m256 gain = _mm256_set1_ps(gains[row]), offset = _mm256_set1_ps(offsets[row]);
        prefetch_next_strip(out);
        for (size_t i = 0; i < ENGRAM_STRIP; i += LANES) {
            __m256 x = _mm256_add_ps(_mm256_mul_ps(_mm256_load_ps(rows[row].of + i), gain), offset);
            _mm_storeu_si128((void *)(out + i), _mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
        }
    }
}

/* Three perfect shuffles of eight rows of eight are a transposition. Each half of a register does
 * one, so this takes sixteen rows. */
static inline void transpose_block(const engram_half *in, size_t in_stride, engram_half *out,
                                   size_t out_stride)
{
    __m256i rows[LANES], shuffled[LANES];
    for (size_t i = 0; i < LANES; i++)
        rows[i] = _mm256_loadu2_m128i((const void *)(in + (LANES + i) * in_stride),
                                      (const void *)(in + i * in_stride));
    for (int round = 0; round < 3; round++) {
        for (size_t i = 0; i < LANES / 2; i++) {
            shuffled[2 * i] = _mm256_unpacklo_epi16(rows[i], rows[i + LANES / 2]);
            shuffled[2 * i + 1] = _mm256_unpackhi_epi16(rows[i], rows[i + LANES / 2]);
        }
        for (size_t i = 0; i < LANES; i++) rows[i] = shuffled[i];
    }
    for (size_t i = 0; i < LANES; i++) _mm256_storeu_si256((void *)(out + i * out_stride), rows[i]);
}

static void transpose(const engram_half *in, size_t in_stride, size_t n_rows, size_t n_columns,
                      engram_half *out, size_t out_stride)
{
    size_t rows = n_rows / BLOCK_ROWS * BLOCK_ROWS, columns = n_columns / LANES * LANES;
    for (size_t column = 0; column < columns; column += LANES)
        for (size_t row = 0; row < rows; row += BLOCK_ROWS)
            transpose_block(in + row * in_stride + column, in_stride,
                            out + column * out_stride + row, out_stride);

    const engram_kv_kernels *edges = &engram_kv_kernels_scalar;
    if (rows < n_rows)
        edges->transpose(in + rows * in_stride, in_stride, n_rows - rows, columns, out + rows,
                         out_stride);
    if (columns < n_columns)
        edges->transpose(in + columns, in_stride, n_rows, n_columns - columns,
                         out + columns * out_stride, out_stride);
}

const engram_kv_kernels engram_kv_kernels_avx2 = {
    "avx2", widen, narrow, dequantise, transpose, narrow_rows, ENGRAM_TILE_KERNELS};
