/* The leading principal components of coded rows, by subspace iteration. */
#ifndef ENGRAM_VEC_INDEX_COMPONENTS_H
#define ENGRAM_VEC_INDEX_COMPONENTS_H

#include "vec/index/matrix.h"

/* Returns n orthonormal vectors, or zeros past the rows' rank, such that any first few roughly span
 * the directions that vary most. n and sample.n are multiples of ENGRAM_VEC_PADDING. To be released
 * with free(); NULL if out of memory. */
float *engram_components_find(engram_row_sample sample, size_t n, const engram_crew *crew);

#endif
