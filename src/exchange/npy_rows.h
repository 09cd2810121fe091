/* The rows of a .npy file as floats, whatever its width, order and byte order. */
#ifndef ENGRAM_EXCHANGE_NPY_ROWS_H
#define ENGRAM_EXCHANGE_NPY_ROWS_H

#include "exchange/input.h"
#include "exchange/npy.h"

/* Reads n rows of a 2-D array of floats, whose size has been checked. NaN and infinity pass, but a
 * finite number that no float can hold is an error. */
engram_status engram_npy_read_rows(const engram_input *input, const engram_npy *array,
                                   uint64_t first, size_t n, float *out, engram_error *err);

#endif
