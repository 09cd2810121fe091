#include <arm_neon.h>

#define WIDTH 16
#include "vec/simd_kernels.h"

INLINE bytes repeat(const void *table)
{
    return load(table);
}

INLINE bytes look_up(bytes tables, bytes indices)
{
    return (bytes)vqtbl1q_u8((uint8x16_t)tables, (uint8x16_t)indices);
}

/* Arm multiplies signed by signed, which is the same for bytes up to 127. */
INLINE ints multiply_add(ints sums, bytes of_unsigned, bytes of_signed)
{
    int8x16_t a = (int8x16_t)of_unsigned, b = (int8x16_t)of_signed;
#ifdef __ARM_FEATURE_DOTPROD
    return (ints)vdotq_s32((int32x4_t)sums, a, b);
#else
    int16x8_t pairs = vpaddq_s16(vmull_s8(vget_low_s8(a), vget_low_s8(b)), vmull_high_s8(a, b));
    return (ints)vpadalq_s16((int32x4_t)sums, pairs);
#endif
}

/* a * b = (a - 128) * b + 64 * 2b */
INLINE ints multiply_add_wide(ints sums, bytes of_unsigned, bytes of_signed)
{
    sums = multiply_add(sums, of_unsigned ^ 0x80, of_signed);
    return multiply_add(sums, (bytes){0} + 64, of_signed + of_signed);
}

INLINE void fold(words first, words second, ints sums[PARTS])
{
    sums[0] += (ints)vmovl_u16(vget_low_u16((uint16x8_t)first));
    sums[1] += (ints)vmovl_high_u16((uint16x8_t)first);
    sums[2] += (ints)vmovl_u16(vget_low_u16((uint16x8_t)second));
    sums[3] += (ints)vmovl_high_u16((uint16x8_t)second);
}

INLINE int32_t total(ints lanes)
{
    return vaddvq_s32((int32x4_t)lanes);
}

INLINE unsigned above(floats lanes, float floor)
{
    return (unsigned)total((lanes > floor) & (ints){1, 2, 4, 8});
}

const engram_vec_kernels engram_vec_kernels_neon = KERNELS("neon");
