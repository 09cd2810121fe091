/* .fvecs: each row is its dimension as an int32, then that many floats, all little-endian. */
#ifndef ENGRAM_EXCHANGE_FVECS_H
#define ENGRAM_EXCHANGE_FVECS_H

#include "exchange/input.h"

/* The dimension that the first bytes give, or 0 if they cannot be those of a .fvecs file. */
size_t engram_fvecs_dim(const void *bytes, size_t n);

/* Fails unless the file has the size of whole rows. */
engram_status engram_fvecs_count(const engram_input *input, size_t dim, uint64_t *n_rows,
                                 engram_error *err);

/* Reads n rows of floats to the start of `out`, which needs room for n * (dim + 1). */
engram_status engram_fvecs_read(const engram_input *input, size_t dim, uint64_t first, size_t n,
                                float *out, engram_error *err);

#endif
