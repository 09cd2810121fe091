#include "vec/kernels.h"

#include <immintrin.h>

enum { HALF_LINE = ENGRAM_VEC_LINE / 2, HALF_BLOCK = ENGRAM_VEC_BLOCK / 2 };

static void unpack(const uint8_t *codes, size_t n_lines, uint8_t *levels)
{
    __m256i table = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)engram_vec_levels));
    __m256i nibble = _mm256_set1_epi8(15);
    for (size_t half = 0; half < 2 * n_lines; half++) {
        __m256i packed = _mm256_loadu_si256((const void *)(codes + half * HALF_LINE));
        __m256i low = _mm256_and_si256(packed, nibble);
        __m256i high = _mm256_and_si256(_mm256_srli_epi16(packed, 4), nibble);
        uint8_t *out = levels + (half / 2 * 4 + half % 2) * HALF_LINE;
        _mm256_storeu_si256((void *)out, _mm256_shuffle_epi8(table, low));
        _mm256_storeu_si256((void *)(out + ENGRAM_VEC_LINE), _mm256_shuffle_epi8(table, high));
    }
}

/* Adds four products to each of eight rows' sums. */
static __m256i accumulate(__m256i sums, const uint8_t *levels, __m256i weights)
{
    __m256i pairs = _mm256_maddubs_epi16(_mm256_loadu_si256((const void *)levels), weights);
    return _mm256_add_epi32(sums, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
}

/* Stores eight rows' scores, and returns a bit for each that is above the floor. */
static unsigned finish(__m256i sums, const float *scales, float floor, float *scores)
{
    __m256 scaled = _mm256_mul_ps(_mm256_cvtepi32_ps(sums), _mm256_loadu_ps(scales));
    _mm256_storeu_ps(scores, scaled);
    return (unsigned)_mm256_movemask_ps(_mm256_cmp_ps(scaled, _mm256_set1_ps(floor), _CMP_GT_OQ));
}

static size_t score(const engram_tile *tile, const engram_vec_query *query, float floor,
                    engram_match *out)
{
    const uint8_t *levels = tile->levels;
    engram_match *next = out;
    for (size_t block = 0; block < tile->n_blocks; block++) {
        __m256i first = _mm256_set1_epi32(-query->bias), second = first;
        for (size_t word = 0; word < tile->n_words; word++, levels += ENGRAM_VEC_LINE) {
            __m256i weights = _mm256_set1_epi32(engram_vec_word(query, word));
            first = accumulate(first, levels, weights);
            second = accumulate(second, levels + HALF_LINE, weights);
        }

        float scores[ENGRAM_VEC_BLOCK];
        const float *scales = tile->scales + block * ENGRAM_VEC_BLOCK;
        unsigned mask = finish(first, scales, floor, scores);
        mask |= finish(second, scales + HALF_BLOCK, floor, scores + HALF_BLOCK) << HALF_BLOCK;
        next = engram_vec_emit(tile, block, scores, mask, next);
    }
    return (size_t)(next - out);
}

const engram_vec_kernels engram_vec_kernels_avx2 = {"avx2", unpack, score};
