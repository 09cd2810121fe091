#include "exchange/fvecs.h"

#include "base/reader.h"

#include <inttypes.h>

/* The format has no magic string. But text, even in UTF-16, starts with a larger number than this,
 * as do most magic strings. */
enum { MAX_PLAUSIBLE_DIM = 1 << 19 };

static size_t row_size(size_t dim)
{
    return sizeof(int32_t) + dim * sizeof(float);
}

static engram_status check_dim(const void *prefix, size_t dim, uint64_t row, engram_error *err)
{
    int32_t found;
    memcpy(&found, prefix, sizeof found);
    if (found == (int32_t)dim) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_INVALID,
                       "row %" PRIu64 ": the .fvecs dimension changes from %zu to %" PRId32, row,
                       dim, found);
}

size_t engram_fvecs_dim(const void *bytes, size_t n)
{
    uint32_t dim = engram_read_u32(&(engram_reader){bytes, n});
    return dim <= MAX_PLAUSIBLE_DIM ? dim : 0;
}

engram_status engram_fvecs_count(const engram_input *input, size_t dim, uint64_t *n_rows,
                                 engram_error *err)
{
    size_t size = row_size(dim);
    *n_rows = input->size / size;
    if (input->size % size == 0) return ENGRAM_OK;

    /* A row of another length would leave the same remainder as a cut. */
    int32_t prefix;
    for (uint64_t row = 0; row * size + sizeof prefix <= input->size; row++) {
        engram_status st = engram_input_read(input, row * size, &prefix, sizeof prefix, err);
        if (st == ENGRAM_OK) st = check_dim(&prefix, dim, row, err);
        if (st != ENGRAM_OK) return st;
    }
    return engram_fail(err, ENGRAM_ERR_INVALID,
                       "row %" PRIu64 ": cut short: a .fvecs row of %zu dimensions takes %zu "
                       "bytes, found %" PRIu64,
                       *n_rows, dim, size, input->size % size);
}

engram_status engram_fvecs_read(const engram_input *input, size_t dim, uint64_t first, size_t n,
                                float *out, engram_error *err)
{
    engram_status st = engram_input_read(input, first * row_size(dim), out, n * row_size(dim), err);
    for (size_t i = 0; st == ENGRAM_OK && i < n; i++) {
        const float *row = out + i * (dim + 1);
        st = check_dim(row, dim, first + i, err);
        memmove(out + i * dim, row + 1, dim * sizeof *out);
    }
    return st;
}
