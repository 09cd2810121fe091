/* A row's lead is a code shorter than its signs, and sifted in their place: the signs of its
 * leading principal components, which are rotated so that each bit is worth the same. The other
 * components add most to the rows that are already near, and no formula bounds that, so the
 * estimate is scaled by a gain and raised by a margin that are both measured (vec/index/trial.h).
 */
#ifndef ENGRAM_VEC_INDEX_LEAD_H
#define ENGRAM_VEC_INDEX_LEAD_H

#include "vec/index/matrix.h"

enum { ENGRAM_MAX_COMPONENTS = 1024 };

typedef struct {
    engram_matrix projection; /* no rows, if there is no lead */
    float gain;
    float margin; /* for a query of length 1 and a row of scale 1 */
} engram_lead;

/* From the first n components, a multiple of ENGRAM_VEC_PADDING. Whatever here returns a bool
 * returns false if out of memory. */
bool engram_lead_init(engram_lead *lead, const float *components, size_t n, size_t dim);

/* Writes the leads of the chosen rows of a table that has room for them. */
bool engram_lead_encode(const engram_lead *lead, engram_table *table, const uint32_t *chosen,
                        size_t n, const engram_crew *crew);

bool engram_sieve_for_lead(engram_sieve *sieve, const engram_query *query, const engram_lead *lead,
                           const engram_vec_kernels *kernels);

#endif
