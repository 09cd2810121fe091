/* IEEE 754 half precision, bit for bit as the F16C instructions convert it, NaN payloads aside. */
#ifndef ENGRAM_BASE_HALF_H
#define ENGRAM_BASE_HALF_H

#include <stdint.h>
#include <string.h>

typedef uint16_t engram_half;

#define ENGRAM_HALF_MAX 65504.0F

static inline float engram_float_from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint32_t engram_float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

#ifdef __aarch64__

static inline float engram_half_to_float(engram_half half)
{
    __fp16 value;
    memcpy(&value, &half, sizeof value);
    return value;
}

static inline engram_half engram_half_from_float(float value)
{
    __fp16 narrow = (__fp16)value;
    engram_half half;
    memcpy(&half, &narrow, sizeof half);
    return half;
}

#else

static inline float engram_half_to_float(engram_half half)
{
    uint32_t sign = (uint32_t)(half & 0x8000) << 16, rest = (uint32_t)(half & 0x7FFF) << 13;
    if ((half & 0x7C00) == 0x7C00) return engram_float_from_bits(sign | 0x7F800000 | rest);
    /* Multiplying moves the exponent's bias from 15 to 127, and normalises subnormals. */
    return engram_float_from_bits(sign |
                                  engram_float_bits(engram_float_from_bits(rest) * 0x1p112F));
}

static inline engram_half engram_half_from_float(float value)
{
    uint32_t bits = engram_float_bits(value), sign = bits >> 16 & 0x8000, rest = bits & 0x7FFFFFFF;
    float magnitude = engram_float_from_bits(rest);
    if (rest > 0x7F800000) return (engram_half)(sign | 0x7E00);
    if (magnitude >= 0x1p16F) return (engram_half)(sign | 0x7C00);
    /* Floats just above 0.5 are 2^-24 apart, as subnormal halves are: adding does the rounding. */
    if (magnitude < 0x1p-14F)
        return (engram_half)(sign | (engram_float_bits(magnitude + 0.5F) & 0x7FF));
    uint32_t to_even = 0xFFF + (rest >> 13 & 1);
    return (engram_half)(sign | (rest - (112U << 23) + to_even) >> 13);
}

#endif

#endif
