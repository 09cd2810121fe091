#include "vec/kernels.h"

/* The tests also compile this file against an emulation, for machines that cannot run it. */
#ifndef SIMDE_ENABLE_NATIVE_ALIASES
#include <immintrin.h>
#endif

static void unpack(const uint8_t *codes, size_t n_lines, uint8_t *levels)
{
    __m512i table = _mm512_broadcast_i32x4(_mm_loadu_si128((const void *)engram_vec_levels));
    __m512i nibble = _mm512_set1_epi8(15);
    for (size_t line = 0; line < n_lines; line++) {
        __m512i packed = _mm512_loadu_si512(codes + line * ENGRAM_VEC_LINE);
        __m512i low = _mm512_and_si512(packed, nibble);
        __m512i high = _mm512_and_si512(_mm512_srli_epi16(packed, 4), nibble);
        uint8_t *out = levels + 2 * line * ENGRAM_VEC_LINE;
        _mm512_storeu_si512(out, _mm512_shuffle_epi8(table, low));
        _mm512_storeu_si512(out + ENGRAM_VEC_LINE, _mm512_shuffle_epi8(table, high));
    }
}

/* Adds four products to each of sixteen rows' sums. */
static __m512i accumulate(__m512i sums, const uint8_t *block, const engram_vec_query *query,
                          size_t word)
{
    __m512i levels = _mm512_loadu_si512(block + word * ENGRAM_VEC_LINE);
    return _mm512_dpbusd_epi32(sums, levels, _mm512_set1_epi32(engram_vec_word(query, word)));
}

static size_t score(const engram_tile *tile, const engram_vec_query *query, float floor,
                    engram_match *out)
{
    engram_match *next = out;
    for (size_t block = 0; block < tile->n_blocks; block++) {
        const uint8_t *levels = tile->levels + block * tile->n_words * ENGRAM_VEC_LINE;
        /* Two chains, so that each instruction need not wait for the one before. */
        __m512i even = _mm512_set1_epi32(-query->bias), odd = _mm512_setzero_si512();
        for (size_t word = 0; word < tile->n_words; word += 2) {
            even = accumulate(even, levels, query, word);
            odd = accumulate(odd, levels, query, word + 1);
        }

        __m512 scaled = _mm512_mul_ps(_mm512_cvtepi32_ps(_mm512_add_epi32(even, odd)),
                                      _mm512_loadu_ps(tile->scales + block * ENGRAM_VEC_BLOCK));
        unsigned mask = _mm512_cmp_ps_mask(scaled, _mm512_set1_ps(floor), _CMP_GT_OQ);
        if (mask == 0) continue;
        float scores[ENGRAM_VEC_BLOCK];
        _mm512_storeu_ps(scores, scaled);
        next = engram_vec_emit(tile, block, scores, mask, next);
    }
    return (size_t)(next - out);
}

const engram_vec_kernels engram_vec_kernels_avx512 = {"avx512", unpack, score};
