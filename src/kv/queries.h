/* What the model makes of a query's tokens. */
#ifndef ENGRAM_KV_QUERIES_H
#define ENGRAM_KV_QUERIES_H

#include "kv/geometry.h"

/* Whoever wants a layer's queries or values gives them room; the others are NULL. */
typedef struct {
    size_t n_tokens;
    float *layers[ENGRAM_MAX_LAYERS]; /* queries, with RoPE undone, as [token][head][key_dim] */
    float *values[ENGRAM_MAX_LAYERS]; /* content, as [token][KV head][dimension] */
} engram_queries;

/* Each gives a layer room, unless it has some, and returns false if out of memory. */
bool engram_queries_want(engram_queries *queries, const engram_geometry *geometry, size_t layer);
bool engram_queries_want_values(engram_queries *queries, const engram_geometry *geometry,
                                size_t layer);
void engram_queries_free(engram_queries *queries);

#endif
