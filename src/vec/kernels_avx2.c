#include <immintrin.h>

#define WIDTH 32
#include "vec/simd_kernels.h"

INLINE bytes repeat(const void *table)
{
    return (bytes)_mm256_broadcastsi128_si256(_mm_loadu_si128(table));
}

INLINE bytes look_up(bytes tables, bytes indices)
{
    return (bytes)_mm256_shuffle_epi8((__m256i)tables, (__m256i)indices);
}

/* Pairs of products are added in 16 bits first, which is why their sizes are limited. */
INLINE ints multiply_add(ints sums, bytes of_unsigned, bytes of_signed)
{
    __m256i pairs = _mm256_maddubs_epi16((__m256i)of_unsigned, (__m256i)of_signed);
    return sums + (ints)_mm256_madd_epi16(pairs, _mm256_set1_epi16(1));
}

INLINE ints multiply_add_wide(ints sums, bytes of_unsigned, bytes of_signed)
{
    return multiply_add(sums, of_unsigned, of_signed);
}

INLINE ints fold_one(words x)
{
    return (ints)_mm256_cvtepu16_epi32(
        _mm_add_epi16(_mm256_castsi256_si128((__m256i)x), _mm256_extracti128_si256((__m256i)x, 1)));
}

INLINE void fold(words first, words second, ints sums[PARTS])
{
    sums[0] += fold_one(first);
    sums[1] += fold_one(second);
}

INLINE int32_t total(ints lanes)
{
    __m128i sum = _mm_add_epi32(_mm256_castsi256_si128((__m256i)lanes),
                                _mm256_extracti128_si256((__m256i)lanes, 1));
    sum = _mm_add_epi32(sum, _mm_unpackhi_epi64(sum, sum));
    return _mm_cvtsi128_si32(_mm_add_epi32(sum, _mm_srli_epi64(sum, 32)));
}

INLINE unsigned above(floats lanes, float floor)
{
    return (unsigned)_mm256_movemask_ps(_mm256_cmp_ps(lanes, _mm256_set1_ps(floor), _CMP_GT_OQ));
}

const engram_vec_kernels engram_vec_kernels_avx2 = KERNELS("avx2");
