#ifndef ENGRAM_BASE_NUMBER_H
#define ENGRAM_BASE_NUMBER_H

#include <stddef.h>

static inline size_t engram_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t engram_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* How many groups of `size` it takes to hold n. */
static inline size_t engram_groups(size_t n, size_t size)
{
    return (n + size - 1) / size;
}

/* The least multiple of `size` that holds n. */
static inline size_t engram_pad(size_t n, size_t size)
{
    return engram_groups(n, size) * size;
}

/* Rounds to the nearest whole number, for |x| < 2^22. Unlike rintf(), this vectorises on any CPU.
 */
static inline float engram_round(float x)
{
    return (x + 0x1.8p23F) - 0x1.8p23F;
}

#endif
