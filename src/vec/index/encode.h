/* Coding a batch of vectors into an index's rows, a chunk at a time, so that it takes little more
 * memory than the codes. */
#ifndef ENGRAM_VEC_INDEX_ENCODE_H
#define ENGRAM_VEC_INDEX_ENCODE_H

#include "vec/index/handle.h"

/* Stages a batch in `rows`, as engram_rows_stage() does, after the n_staged already there. The
 * coder and the rows are the index's own, or are to replace them. */
engram_status engram_encode(engram_vec *index, const engram_coder *coder, const engram_batch *batch,
                            engram_rows *rows, size_t n_staged, engram_error *err);

#endif
