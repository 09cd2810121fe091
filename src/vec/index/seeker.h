/* A query, prepared for a pass over the rows. */
#ifndef ENGRAM_VEC_INDEX_SEEKER_H
#define ENGRAM_VEC_INDEX_SEEKER_H

#include "vec/index/guide.h"
#include "vec/index/hunt.h"
#include "vec/index/originals.h"

enum { ENGRAM_MIN_DEPTH = 10 }; /* margins and probes are measured for so many rows */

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
    bool may_widen, may_deepen; /* the probes and the depth, for a query that shows a need */
} engram_search_job;

typedef enum {
    ENGRAM_FURTHER = 1, /* probed, but not among the nearest */
    ENGRAM_OUTER = 2    /* in the further half of those probed */
} engram_reach;

typedef struct {
    const float *vector;
    float *rotated;
    engram_terms terms;
    engram_query query;
    engram_sieve by_signs, by_lead; /* as far as they are needed */
    engram_match *lists;            /* all, with those to probe first */
    size_t n_nearest;               /* so many are the nearest, in order */
    uint8_t *reach;                 /* for each list, its engram_reach flags */
} engram_seeker;

/* The vector has passed engram_coder_check(). Returns false if out of memory. */
bool engram_seeker_init(engram_seeker *seeker, const engram_search_job *request,
                        const float *vector);
void engram_seeker_free(engram_seeker *seeker);

/* Chooses anew, for a request with other probes. Returns false if out of memory. */
bool engram_seeker_choose_lists(engram_seeker *seeker, const engram_search_job *request);

/* Whether a finished hunt found its best rows so far out that more probably lie beyond. */
bool engram_seeker_wants_lists(const engram_seeker *seeker, const engram_search_job *request,
                               engram_hunt *hunt);

#endif
