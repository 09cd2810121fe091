/* Rounding rotated vectors: rows to the converged Lloyd-Max levels of a Gaussian, and queries to
 * small integers. A row's coordinate becomes a nibble: its sign, and which size of level it has. */
#ifndef ENGRAM_VEC_LEVELS_H
#define ENGRAM_VEC_LEVELS_H

#include <stddef.h>
#include <stdint.h>

enum { ENGRAM_VEC_NEGATIVE = 8 };

typedef struct {
    int8_t of[16];       /* each nibble's level; a standard deviation is 46.5 */
    float thresholds[7]; /* between the sizes, in standard deviations */

    /* A dot product with the levels is about `gain` times that with their signs. The error's
     * standard deviation is `noise` times the length of the other vector. */
    float gain, noise;
} engram_levels;

/* For 1, 2 or 4 bits. */
const engram_levels *engram_levels_get(unsigned bits);

/* Writes a nibble per byte. Returns the scale that makes the levels' dot product with x what x's
 * own is, which leaves estimates unbiased; or 0 if x is too small, too large or not finite. */
float engram_quantise(const float *x, size_t n, unsigned bits, uint8_t *nibbles);

/* Rounds a finite x to integers within ±largest, and returns their scale. */
float engram_weigh(const float *x, size_t n, int largest, int8_t *weights);

#endif
