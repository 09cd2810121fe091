/* FlashHadamard's rotation: a seeded permutation, sign flips and a Hadamard transform. It makes a
 * vector's coordinates look Gaussian, so one fixed table of levels suits them all. */
#ifndef ENGRAM_VEC_ROTATION_H
#define ENGRAM_VEC_ROTATION_H

#include <stddef.h>
#include <stdint.h>

/* Vectors are padded with zeros to a multiple of this. */
enum { ENGRAM_VEC_PADDING = 32 };

/* Fills rotation[0..n): for each coordinate its source, and in the top bit whether it is negated.
 * Stored codes depend on this exact draw. */
void engram_rotation_draw(uint32_t *rotation, size_t n, uint64_t *seed);

/* Transforms each of the descending powers of two that add up to n. */
void engram_rotate(const uint32_t *rotation, size_t n, const float *restrict in,
                   float *restrict out);

/* Summed in double precision, which no finite floats overflow, and in the same order everywhere. */
double engram_dot(const float *a, const float *b, size_t n);

#endif
