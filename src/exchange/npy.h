/* NumPy's .npy, versions 1 to 3: a magic string, a Python dictionary, then the array's items.
 *
 * Only the header is parsed here, and only numbers in one or two dimensions are accepted. */
#ifndef ENGRAM_EXCHANGE_NPY_H
#define ENGRAM_EXCHANGE_NPY_H

#include "base/error.h"

#include <string.h>

/* The longest header of version 1. Only records with many fields need more. */
enum { ENGRAM_NPY_MAX_HEADER = 10 + 65535 };

typedef enum { ENGRAM_NPY_FLOAT, ENGRAM_NPY_SIGNED, ENGRAM_NPY_UNSIGNED } engram_npy_kind;

typedef struct {
    engram_npy_kind kind;
    const char *type_name; /* static, such as "float32" */
    size_t item_size;      /* 1, 2, 4 or 8 */
    bool big_endian;
    bool fortran_order; /* columns lie one after another, rather than rows */
    size_t n_dims;      /* 1 or 2 */
    uint64_t shape[2];  /* the second is 1 if there is only one */
    uint64_t offset;    /* of the first item, from the start of the file */
} engram_npy;

/* Whether the bytes start as a .npy file does. */
bool engram_npy_recognise(const void *bytes, size_t n);

/* Parses the start of a file: all of it, or ENGRAM_NPY_MAX_HEADER bytes at least. */
engram_status engram_npy_parse(const void *bytes, size_t n, engram_npy *out, engram_error *err);

/* Checks that the items exactly fill the rest of the file. Call this before trusting the shape. */
engram_status engram_npy_check_size(const engram_npy *array, uint64_t file_size, engram_error *err);

/* An item's bits, with zeros above them. Loops are much faster if `size` is a constant. */
static inline uint64_t engram_npy_bits(const uint8_t *item, size_t size, bool big_endian)
{
    uint64_t bits = 0;
    memcpy(&bits, item, size);
    return big_endian ? __builtin_bswap64(bits) >> (64 - 8 * size) : bits;
}

#endif
