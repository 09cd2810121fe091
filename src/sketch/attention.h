/* One head's attention, from a question's tokens to passages that were each read alone. */
#ifndef ENGRAM_SKETCH_ATTENTION_H
#define ENGRAM_SKETCH_ATTENTION_H

#include "kv/queries.h"
#include "sketch/profile.h"
#include "vec/scan.h"

typedef struct {
    const engram_codes *keys;
    const uint32_t *owners; /* for each key, its passage */
    size_t n_passages;
} engram_targets;

/* Appends a passage's number once for each of its tokens. */
void engram_owners_append(engram_buffer *owners, size_t passage, size_t n_tokens);

/* Codes one query head's query for each token, scaled as the model scales it. */
void engram_code_queries(const engram_key_head *key_head, size_t head,
                         const engram_geometry *geometry, const engram_queries *queries,
                         engram_vec_query *out);

/* Adds to each passage's score, and unless `drawn` is NULL, to the attention that each key has
 * drawn. Every token spreads a softmax over its best n_keys keys, and a passage earns the square
 * root of its share, so that matching many of the question's words counts for more than winning
 * one. Returns false if out of memory. */
bool engram_attend(const engram_targets *targets, const engram_vec_query *queries, size_t n_tokens,
                   size_t n_keys, uint32_t n_threads, float *scores, float *drawn);

/* Gives scores a mean of 0 and a standard deviation of 1, or makes them 0 if all are equal. */
void engram_standardise(float *scores, size_t n);

#endif
