/* Coding rounded Gaussians in nearly as few bits as they hold, by rANS (Duda, 2013).
 *
 * Most of them hold less than two bits, where a compressor of bytes such as zstd wastes the most.
 * Each channel has an `activity`, the running mean of its numbers' sizes, which chooses the table
 * for its next number. Both ends update it alike, so it adapts to a text at no cost. */
#ifndef ENGRAM_KV_ENTROPY_H
#define ENGRAM_KV_ENTROPY_H

#include "base/buffer.h"

enum { ENGRAM_ENTROPY_MAX = 16383 /* of a number's size */, ENGRAM_ENTROPY_WAYS = 4 };

/* What to start from, for a Gaussian of this standard deviation. */
uint32_t engram_activity_of(float deviation);

/* Notes n numbers, one from each of n channels, in a buffer that is for nothing else. */
void engram_entropy_note(engram_buffer *notes, const int32_t *numbers, uint32_t *activities,
                         size_t n);

/* Appends the code of all that was noted, an even number of bytes, and empties the notes. */
void engram_entropy_write(engram_buffer *notes, engram_buffer *out);

typedef struct {
    const uint8_t *next, *end;
    uint32_t states[ENGRAM_ENTROPY_WAYS]; /* which take turns, so that a CPU can overlap them */
} engram_entropy_reader;

/* Borrows the bytes. Any bytes at all give numbers, without end. */
engram_entropy_reader engram_entropy_open(const uint8_t *bytes, size_t size);

/* Undoes one engram_entropy_note(). */
void engram_entropy_read(engram_entropy_reader *r, int32_t *numbers, uint32_t *activities,
                         size_t n);

#endif
