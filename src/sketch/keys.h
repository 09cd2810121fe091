/* A passage's search keys, and an index of many passages' that a query can attend to. */
#ifndef ENGRAM_SKETCH_KEYS_H
#define ENGRAM_SKETCH_KEYS_H

#include "sketch/profile.h"
#include "vec/scan.h"

/* Replaces the contents of `out` with the search keys of a passage's state. `passage` is the digest
 * of its text. */
engram_status engram_keys_encode(const engram_profile *profile, const engram_state *state,
                                 const engram_digest *passage, engram_buffer *out,
                                 engram_error *err);

typedef struct {
    const engram_profile *profile; /* borrowed */
    engram_codes codes[ENGRAM_RETRIEVAL_HEADS];
    engram_buffer owners; /* uint32_t per token: its passage, counted in order of adding */
    size_t n_passages;
} engram_key_index;

void engram_key_index_init(engram_key_index *index, const engram_profile *profile);
void engram_key_index_free(engram_key_index *index);

/* Adds the next passage. ENGRAM_ERR_CORRUPT leaves the index as it was; after any other failure it
 * can only be freed. */
engram_status engram_key_index_add(engram_key_index *index, const engram_digest *passage,
                                   const void *keys, size_t size, engram_error *err);

/* Gives `queries` room for the layers that the profile searches with. */
bool engram_profile_want(const engram_profile *profile, const engram_geometry *geometry,
                         engram_queries *queries);

/* Writes a score for each passage of an index that has some: the attention that it draws from
 * the retrieval heads, each counting equally, as a standard score. */
engram_status engram_key_index_attend(const engram_key_index *index,
                                      const engram_geometry *geometry,
                                      const engram_queries *queries, uint32_t n_threads,
                                      float *scores, engram_error *err);

#endif
