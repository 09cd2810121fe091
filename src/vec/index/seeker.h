/* A search from one query's side: preparing it, and turning what it found into its answer. */
#ifndef ENGRAM_VEC_INDEX_SEEKER_H
#define ENGRAM_VEC_INDEX_SEEKER_H

#include "vec/index/guide.h"
#include "vec/index/hunt.h"
#include "vec/index/originals.h"

/* What the queries of a call have in common. */
typedef struct {
    const engram_coder *coder;
    const engram_guide *guide;
    const engram_originals *originals;
    engram_view view;
    size_t k, depth; /* the rows to answer with, and to find first; both are there to be found */
    size_t n_probes; /* 0 passes over all of the base */
    size_t breadth;  /* not 0 follows the graph */
    bool exhaustive;
} engram_request;

typedef struct {
    const float *vector;
    float *rotated;
    engram_terms terms;
    engram_query query;
    engram_sieve by_signs, by_lead; /* as far as they are needed */
    engram_match *lists;            /* those to probe, the nearest first */
    size_t n_nearest;               /* of them are in order */
    bool *is_further;               /* for each list, whether it is one of the others */
} engram_seeker;

/* The vector has passed engram_coder_check(). Returns false if out of memory. */
bool engram_seeker_init(engram_seeker *seeker, const engram_request *request, const float *vector);
void engram_seeker_free(engram_seeker *seeker);

/* Writes request->k rows from a finished hunt. `scores` may be NULL. */
engram_status engram_seeker_answer(const engram_seeker *seeker, const engram_request *request,
                                   engram_hunt *hunt, uint64_t *ids, float *scores,
                                   engram_error *err);

#endif
