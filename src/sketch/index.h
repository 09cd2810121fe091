/* Codes for each token of a passage, as they are stored, and an index of many passages' codes. */
#ifndef ENGRAM_SKETCH_INDEX_H
#define ENGRAM_SKETCH_INDEX_H

#include "sketch/attention.h"

/* A stored row is an f16 scale and a code. */
static inline size_t engram_row_size(size_t padded)
{
    return sizeof(engram_half) + padded / 2;
}

/* Empties `out` and starts the codes that `maker` gives a passage. Append each table's rows, then
 * call engram_seal_finish(). */
void engram_token_codes_start(engram_buffer *out, const engram_digest *maker,
                              const engram_digest *passage, size_t n_tokens);

typedef struct {
    engram_digest maker;
    size_t n_tables;
    engram_codes tables[ENGRAM_RETRIEVAL_HEADS];
    engram_buffer owners; /* uint32_t per token: its passage, counted in order of adding */
    size_t n_passages;
} engram_token_index;

/* Adds the next passage. ENGRAM_ERR_CORRUPT leaves the index as it was; after any other failure it
 * can only be freed. */
engram_status engram_token_index_add(engram_token_index *index, const engram_digest *passage,
                                     const void *bytes, size_t size, engram_error *err);

void engram_token_index_free(engram_token_index *index);

#endif
