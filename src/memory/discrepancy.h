/* How far something that claims to be of a passage is from what the model makes of it.
 *
 * Each measure is a squared error, as a share of the truth's mean square. All but the fingerprints'
 * go token by token, since one changed word moves little else. What is not finite is INFINITY. */
#ifndef ENGRAM_MEMORY_DISCREPANCY_H
#define ENGRAM_MEMORY_DISCREPANCY_H

#include "kv/state.h"
#include "sketch/index.h"

/* Writes a number for each token: the mean over the layers' keys and values. The states are of one
 * shape. */
void engram_kv_discrepancy(const engram_state *truth, const engram_state *claim, float *out);

/* The worst token's, for two well-formed sets of an index's codes, of n_tokens each. */
float engram_codes_discrepancy(const engram_token_index *index, size_t n_tokens,
                               const engram_buffer *truth, const engram_buffer *claim);

/* Of their directions. This scales both to length 1. */
float engram_print_discrepancy(float *truth, float *claim, size_t dim);

#endif
