#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

/* SIMDe 0.7 lacks this one. */
#ifndef _mm512_cvtepi32_ps
static __m512 emulated_cvtepi32_ps(__m512i whole)
{
    int32_t in[16];
    float out[16];
    _mm512_storeu_si512(in, whole);
    for (size_t i = 0; i < 16; i++) out[i] = (float)in[i];
    return _mm512_loadu_ps(out);
}
#define _mm512_cvtepi32_ps emulated_cvtepi32_ps /* NOLINT: the name is Intel's */
#endif

#define engram_vec_kernels_avx512 engram_vec_kernels_emulated
#include "vec/kernels_avx512.c" /* NOLINT(bugprone-suspicious-include) */
