/* An index's first few vectors, kept as they came. They are too few to show where the centre is, so
 * they are coded again each time their number doubles, until there are enough to settle it. */
#ifndef ENGRAM_VEC_INDEX_EARLY_H
#define ENGRAM_VEC_INDEX_EARLY_H

#include "base/buffer.h"
#include "vec/index/coder.h"

enum { ENGRAM_SETTLED = 256 };

/* Vectors that are to be added. */
typedef struct {
    const float *vectors;
    size_t n;
    const uint64_t *ids; /* if NULL, they count from first_id */
    uint64_t first_id;
    uint64_t first_row; /* for messages */
} engram_batch;

static inline uint64_t engram_batch_id(const engram_batch *batch, size_t i)
{
    return batch->ids ? batch->ids[i] : batch->first_id + i;
}

/* Start from {0}. */
typedef struct {
    uint64_t n_centred; /* the rows that the centre was taken from */
    engram_buffer ids, vectors;
} engram_early;

void engram_early_free(engram_early *early);

static inline bool engram_early_is_over(const engram_early *early)
{
    return early->n_centred >= ENGRAM_SETTLED;
}

engram_batch engram_early_batch(const engram_early *early);

/* Whether adding n rows calls for a new centre. */
bool engram_early_is_outgrown(const engram_early *early, size_t n);

/* Fits a coder to the early rows and a batch. Whatever here fails is out of memory. */
bool engram_early_fit(const engram_early *early, const engram_batch *batch, engram_coder *coder);

/* Writes to `out` what the early rows become when a batch is added. */
bool engram_early_extend(const engram_early *early, const engram_batch *batch, size_t dim,
                         engram_early *out);

void engram_early_remove(engram_early *early, uint64_t id, size_t dim);

#endif
