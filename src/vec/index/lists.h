/* IVF: the base's rows are sorted into lists by k-means, and a query probes the nearest. */
#ifndef ENGRAM_VEC_INDEX_LISTS_H
#define ENGRAM_VEC_INDEX_LISTS_H

#include "vec/index/matrix.h"

typedef struct {
    engram_matrix centroids; /* no rows, if there are no lists */
    float *offsets;          /* with which a centroid scores as a row does */
    float *sizes;            /* half of each centroid's squared length */
    uint32_t *starts;        /* of each list's rows, and the end of the last */
    size_t n_probes;
} engram_lists;

/* Makes the arrays that go with the centroids. Whatever here returns a bool returns false if out of
 * memory. */
bool engram_lists_allocate(engram_lists *lists);
bool engram_lists_copy(engram_lists *lists, const engram_lists *from);
void engram_lists_free(engram_lists *lists);

/* Finds the centroids, from a sample in random order that has at least a row for each. Unless
 * `by_distance`, offsets are inner products with the centre. */
bool engram_lists_fit(engram_lists *lists, engram_row_sample sample, bool by_distance,
                      const engram_crew *crew);

/* Writes the list of each row of a sample. */
bool engram_lists_assign(const engram_lists *lists, engram_row_sample sample,
                         const engram_crew *crew, uint32_t *assigned);

/* Writes a match for every list. */
bool engram_lists_score(const engram_lists *lists, const engram_query *query,
                        const engram_vec_kernels *kernels, engram_match *out);

#endif
