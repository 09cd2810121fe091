/* Late interaction: a code for each of a passage's tokens, as a lens sees it, and the match between
 * a query's tokens and those. */
#ifndef ENGRAM_SKETCH_VALUES_H
#define ENGRAM_SKETCH_VALUES_H

#include "kv/queries.h"
#include "sketch/index.h"
#include "sketch/lens.h"

/* Replaces the contents of `out`. `passage` is the digest of the state's text. */
engram_status engram_values_encode(const engram_lens *lens, const engram_state *state,
                                   const engram_digest *passage, engram_buffer *out,
                                   engram_error *err);

/* An empty index for those. */
engram_token_index engram_values_index(const engram_lens *lens);

/* Gives `queries` room for the values that the lens looks at. */
bool engram_lens_want(const engram_lens *lens, const engram_geometry *geometry,
                      engram_queries *queries);

/* Codes a query's tokens, or if `counted` is not NULL, those that it marks. Returns their number.
 */
size_t engram_values_of_query(const engram_lens_head *heads, size_t n_heads,
                              const engram_geometry *geometry, const engram_queries *queries,
                              const bool *counted, engram_vec_query *out);

/* Writes a score from 0 to about 1 for each passage: how near its nearest token lies, on average,
 * to each of n_tokens >= 1. Returns false if out of memory. */
bool engram_values_match(const engram_targets *targets, const engram_vec_query *tokens,
                         size_t n_tokens, uint32_t n_threads, float *scores);

#endif
