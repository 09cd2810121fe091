/* Who does the work. No result depends on it. */
#ifndef ENGRAM_VEC_INDEX_CREW_H
#define ENGRAM_VEC_INDEX_CREW_H

#include "base/parallel.h"
#include "vec/kernels.h"

typedef struct {
    const engram_vec_kernels *kernels;
    engram_pool *pool; /* NULL leaves it all to the caller */
    uint32_t n_threads;
} engram_crew;

#endif
