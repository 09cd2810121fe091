/* A passage's search keys, and a query's attention to many passages' keys. */
#ifndef ENGRAM_SKETCH_KEYS_H
#define ENGRAM_SKETCH_KEYS_H

#include "kv/queries.h"
#include "sketch/index.h"

/* Replaces the contents of `out` with the search keys of a passage's state. `passage` is the digest
 * of its text. */
engram_status engram_keys_encode(const engram_profile *profile, const engram_state *state,
                                 const engram_digest *passage, engram_buffer *out,
                                 engram_error *err);

/* An empty index for those. */
engram_token_index engram_keys_index(const engram_profile *profile);

/* Gives `queries` room for the layers that the profile searches with. */
bool engram_profile_want(const engram_profile *profile, const engram_geometry *geometry,
                         engram_queries *queries);

/* Writes a score from 0 to 1 for each passage of an index that has some: the attention that it
 * draws from the retrieval heads, each counting equally. `drawn` is as for engram_attend(). */
engram_status engram_keys_attend(const engram_token_index *index, const engram_profile *profile,
                                 const engram_geometry *geometry, const engram_queries *queries,
                                 uint32_t n_threads, float *scores, float *drawn,
                                 engram_error *err);

#endif
