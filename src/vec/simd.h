/* What an instruction set supplies to vec/simd_kernels.h. Its file defines WIDTH, the bytes in a
 * register, includes this, and defines the functions declared here. The rest is the compiler's own
 * vector arithmetic. */
#ifndef ENGRAM_VEC_SIMD_H
#define ENGRAM_VEC_SIMD_H

#include "vec/kernels.h"

typedef uint8_t bytes __attribute__((vector_size(WIDTH)));
typedef uint16_t words __attribute__((vector_size(WIDTH)));
typedef int32_t ints __attribute__((vector_size(WIDTH)));
typedef float floats __attribute__((vector_size(WIDTH)));

enum {
    LANES = WIDTH / 4,                /* of ints or floats */
    PARTS = ENGRAM_VEC_BLOCK / LANES, /* the registers that hold a number for each row of a block */
};

#define INLINE static inline __attribute__((always_inline))

/* Fills a register with copies of a table of 16 bytes. */
INLINE bytes repeat(const void *table);

/* Looks each index, which is below 16, up in the table that lies in its own 16 bytes. */
INLINE bytes look_up(bytes tables, bytes indices);

/* Adds to each lane the four products of its unsigned and its signed bytes. The first form needs
 * the unsigned ones to be at most 127; the second, the signed ones to be within ±63. */
INLINE ints multiply_add(ints sums, bytes of_unsigned, bytes of_signed);
INLINE ints multiply_add_wide(ints sums, bytes of_unsigned, bytes of_signed);

/* Adds up every eighth word of `first`, into the sums of rows 0 to 7, and likewise of `second` into
 * rows 8 to 15. No total of words overflows. */
INLINE void fold(words first, words second, ints sums[PARTS]);

INLINE int32_t total(ints lanes);

/* A bit for each lane that is above the floor. */
INLINE unsigned above(floats lanes, float floor);

#endif
