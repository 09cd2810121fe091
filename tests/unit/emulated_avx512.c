#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

/* SIMDe 0.7 lacks these. */
#ifndef _mm512_cvtepu16_epi32
static __m512i emulated_cvtepu16_epi32(__m256i narrow)
{
    uint16_t in[16];
    int32_t out[16];
    _mm256_storeu_si256((void *)in, narrow);
    for (size_t i = 0; i < 16; i++) out[i] = in[i];
    return _mm512_loadu_si512(out);
}
#define _mm512_cvtepu16_epi32 emulated_cvtepu16_epi32 /* NOLINT: the name is Intel's */
#endif

#ifndef _mm512_reduce_add_epi32
static int32_t emulated_reduce_add_epi32(__m512i lanes)
{
    int32_t in[16], sum = 0;
    _mm512_storeu_si512(in, lanes);
    for (size_t i = 0; i < 16; i++) sum += in[i];
    return sum;
}
#define _mm512_reduce_add_epi32 emulated_reduce_add_epi32 /* NOLINT: the name is Intel's */
#endif

#define engram_vec_kernels_avx512 engram_vec_kernels_emulated
#include "vec/kernels_avx512.c" /* NOLINT(bugprone-suspicious-include) */
