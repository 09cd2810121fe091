/* Passages' vectors, searched where they are stored. Only a server can do that; the client of a
 * folder loads them. */
#ifndef ENGRAM_STORE_VECTORS_H
#define ENGRAM_STORE_VECTORS_H

#include "store/search.h"

bool engram_store_searches_vectors(const engram_store *store);

typedef struct {
    size_t dim;
    float *sum; /* the caller's, or NULL; left alone if there are no vectors */
    size_t n_passages, n_vectors;
} engram_vector_survey;

/* Counts the passages of the scope and those that have a reader's vector, and adds those up. */
engram_status engram_store_survey_vectors(engram_store *store, const engram_scope *scope,
                                          int64_t reader, engram_vector_survey *survey,
                                          engram_error *err);

typedef struct {
    int64_t reader;
    size_t dim, k;
    const float *query;
    const float *centre; /* taken off the stored vectors, but not off the query; may be NULL */
} engram_vector_search;

/* Appends an engram_scored, with its cosine, for each of the k nearest passages, best first. */
engram_status engram_store_nearest(engram_store *store, const engram_scope *scope,
                                   const engram_vector_search *search, engram_buffer *out,
                                   engram_error *err);

#endif
