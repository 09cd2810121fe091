/* The tests also compile this file against an emulation, for machines that cannot run it. */
#ifndef SIMDE_ENABLE_NATIVE_ALIASES
#include <immintrin.h>
#endif

#define WIDTH 64
#include "vec/simd_kernels.h"

INLINE bytes repeat(const void *table)
{
    return (bytes)_mm512_broadcast_i32x4(_mm_loadu_si128(table));
}

INLINE bytes look_up(bytes tables, bytes indices)
{
    return (bytes)_mm512_shuffle_epi8((__m512i)tables, (__m512i)indices);
}

INLINE ints multiply_add(ints sums, bytes of_unsigned, bytes of_signed)
{
    return (ints)_mm512_dpbusd_epi32((__m512i)sums, (__m512i)of_unsigned, (__m512i)of_signed);
}

INLINE ints multiply_add_wide(ints sums, bytes of_unsigned, bytes of_signed)
{
    return multiply_add(sums, of_unsigned, of_signed);
}

INLINE __m256i add_halves(words x)
{
    return _mm256_add_epi16(_mm512_castsi512_si256((__m512i)x),
                            _mm512_extracti64x4_epi64((__m512i)x, 1));
}

INLINE void fold(words first, words second, ints sums[PARTS])
{
    __m256i a = add_halves(first), b = add_halves(second);
    sums[0] += (ints)_mm512_cvtepu16_epi32(_mm256_add_epi16(_mm256_permute2x128_si256(a, b, 0x20),
                                                            _mm256_permute2x128_si256(a, b, 0x31)));
}

INLINE int32_t total(ints lanes)
{
    return _mm512_reduce_add_epi32((__m512i)lanes);
}

INLINE unsigned above(floats lanes, float floor)
{
    return _mm512_cmp_ps_mask((__m512)lanes, _mm512_set1_ps(floor), _CMP_GT_OQ);
}

const engram_vec_kernels engram_vec_kernels_avx512 = KERNELS("avx512");
