/* Runs of f16 in files, at any alignment. */
#ifndef ENGRAM_EXCHANGE_HALVES_H
#define ENGRAM_EXCHANGE_HALVES_H

#include "base/buffer.h"
#include "base/half.h"

static inline float engram_half_at(const void *bytes, size_t offset)
{
    engram_half half;
    memcpy(&half, (const uint8_t *)bytes + offset, sizeof half);
    return engram_half_to_float(half);
}

void engram_halves_read(const void *bytes, float *out, size_t n);

/* What is too large for f16 becomes the largest. */
void engram_halves_put(engram_buffer *out, const float *numbers, size_t n);

/* Fails unless the n at an offset of a file are finite. */
engram_status engram_halves_check(const void *file, size_t offset, size_t n, engram_error *err);

#endif
