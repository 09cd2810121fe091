#include "exchange/npy_rows.h"

#include "base/half.h"
#include "base/number.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    RUN = 4000,       /* items in one read; a power of two would crowd a tile into few cache sets */
    TILE_COLUMNS = 16 /* a cache line of floats */
};

typedef struct {
    const engram_input *input;
    const engram_npy *array;
    uint8_t raw[RUN * sizeof(double)];
    float tile[TILE_COLUMNS][RUN];
} workspace;

static engram_status narrow(const workspace *w, uint64_t start, size_t n, float *out,
                            engram_error *err)
{
    const engram_npy *a = w->array;
    for (size_t i = 0; i < n; i++) {
        double value;
        uint64_t bits = engram_npy_bits(w->raw + 8 * i, 8, a->big_endian);
        memcpy(&value, &bits, sizeof value);
        if (fabs(value) > FLT_MAX && isfinite(value))
            return engram_fail(
                err, ENGRAM_ERR_INVALID, "row %" PRIu64 ": %g is beyond the range of float32",
                a->fortran_order ? (start + i) % a->shape[0] : (start + i) / a->shape[1], value);
        out[i] = (float)value;
    }
    return ENGRAM_OK;
}

/* Reads at most RUN items that lie together in the file, from the one numbered `start`. */
static engram_status read_run(workspace *w, uint64_t start, size_t n, float *out, engram_error *err)
{
    size_t size = w->array->item_size;
    bool swap = w->array->big_endian;
    engram_status st =
        engram_input_read(w->input, w->array->offset + start * size, w->raw, n * size, err);
    if (st != ENGRAM_OK) return st;
    if (size == 8) return narrow(w, start, n, out, err);
    if (size == 4) {
        for (size_t i = 0; i < n; i++)
            out[i] = engram_float_from_bits((uint32_t)engram_npy_bits(w->raw + 4 * i, 4, swap));
    } else {
        for (size_t i = 0; i < n; i++)
            out[i] = engram_half_to_float((engram_half)engram_npy_bits(w->raw + 2 * i, 2, swap));
    }
    return ENGRAM_OK;
}

/* Reads at most RUN rows that are stored by column. Turning a few columns at a time writes each
 * cache line of `out` once, instead of once for every float in it. */
static engram_status read_columns(workspace *w, uint64_t first, size_t n, float *out,
                                  engram_error *err)
{
    uint64_t n_rows = w->array->shape[0];
    size_t dim = w->array->shape[1];
    for (size_t left = 0; left < dim; left += TILE_COLUMNS) {
        size_t width = engram_min(dim - left, TILE_COLUMNS);
        for (size_t j = 0; j < width; j++) {
            engram_status st = read_run(w, (left + j) * n_rows + first, n, w->tile[j], err);
            if (st != ENGRAM_OK) return st;
        }
        for (size_t i = 0; i < n; i++)
            for (size_t j = 0; j < width; j++) out[i * dim + left + j] = w->tile[j][i];
    }
    return ENGRAM_OK;
}

engram_status engram_npy_read_rows(const engram_input *input, const engram_npy *array,
                                   uint64_t first, size_t n, float *out, engram_error *err)
{
    size_t dim = array->shape[1], n_items = n * dim;
    if (array->item_size == sizeof *out && !array->big_endian && !array->fortran_order)
        return engram_input_read(input, array->offset + first * dim * sizeof *out, out,
                                 n_items * sizeof *out, err);

    workspace *w = malloc(sizeof *w);
    if (!w) return engram_fail_nomem(err);
    w->input = input;
    w->array = array;
    engram_status st = ENGRAM_OK;
    if (array->fortran_order) {
        for (size_t i = 0; st == ENGRAM_OK && i < n; i += RUN)
            st = read_columns(w, first + i, engram_min(n - i, RUN), out + i * dim, err);
    } else {
        for (size_t i = 0; st == ENGRAM_OK && i < n_items; i += RUN)
            st = read_run(w, first * dim + i, engram_min(n_items - i, RUN), out + i, err);
    }
    free(w);
    return st;
}
