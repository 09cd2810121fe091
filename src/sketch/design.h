/* Codebooks from a census. Each is unsealed, and NULL if out of memory. */
#ifndef ENGRAM_SKETCH_DESIGN_H
#define ENGRAM_SKETCH_DESIGN_H

#include "kv/codebook.h"
#include "sketch/census.h"

/* Standardises the channels. The bits are the caller's to set. */
engram_codebook *engram_design_hadamard(const engram_census *census);

/* The same for every head of keys, and for every head of values. */
void engram_design_fix_bits(engram_codebook *book, size_t key_bits, size_t value_bits);

/* Gives each bit to the head where it saves the most, until they average `mean_bits`. Returns the
 * cost that is then expected, on a scale of its own, or a negative number if out of memory. */
float engram_design_allot_bits(engram_codebook *book, const engram_census *census, float mean_bits);

engram_codebook *engram_design_cold(const engram_census *census, uint32_t n_threads);

#endif
