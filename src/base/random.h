/* SplitMix64. Stored codes depend on this exact sequence, so it can never change. */
#ifndef ENGRAM_BASE_RANDOM_H
#define ENGRAM_BASE_RANDOM_H

#include <stdint.h>

static inline uint64_t engram_random(uint64_t *state)
{
    uint64_t z = *state += 0x9E3779B97F4A7C15;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27) * 0x94D049BB133111EB;
    return z ^ z >> 31;
}

#endif
