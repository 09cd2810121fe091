/* Matrices of 7-bit entries, by which codes are multiplied as integers: quickly, and with the same
 * result on every CPU. All fitting is done with them. */
#ifndef ENGRAM_VEC_INDEX_MATRIX_H
#define ENGRAM_VEC_INDEX_MATRIX_H

#include "vec/index/crew.h"
#include "vec/index/rows.h"

typedef struct {
    size_t n_rows, dim; /* the second is a multiple of ENGRAM_VEC_PADDING */
    engram_pages entries;
    float *scales;
} engram_matrix;

/* Of zeros. Whatever here returns a bool returns false if out of memory. */
bool engram_matrix_init(engram_matrix *matrix, size_t n_rows, size_t dim);
bool engram_matrix_copy(engram_matrix *matrix, const engram_matrix *from);
bool engram_matrix_load(engram_matrix *matrix, size_t n_rows, size_t dim, const uint8_t *entries,
                        const float *scales);
void engram_matrix_free(engram_matrix *matrix);

/* The bytes of the entries. */
size_t engram_matrix_size(size_t n_rows, size_t dim);

/* Rounds a row. It becomes its scale times its levels, which are within ±63. */
void engram_matrix_set(engram_matrix *matrix, size_t row, const float *values);
void engram_matrix_get(const engram_matrix *matrix, size_t row, int8_t *levels);

/* out[i * n_rows + row] is that row's dot product with scales[i] times the ith of n vectors, which
 * have slack. */
bool engram_matrix_apply(const engram_matrix *matrix, const engram_vec_kernels *kernels,
                         const int8_t *vectors, const float *scales, size_t n, float *out);

/* Some of an index's rows. */
typedef struct {
    const engram_rows *rows;
    const uint32_t *chosen;
    size_t n;
} engram_row_sample;

/* Writes the levels of a sample's ith row to an array with slack, and returns the rest of it. */
engram_coded engram_sample_expand(engram_row_sample sample, size_t i,
                                  const engram_vec_kernels *kernels, uint8_t *room, int8_t *levels);

/* Is told the matrix's products with the sample's ith row. */
typedef void engram_product_fn(void *user, size_t i, const float *products);

/* Visits each row of a sample once, from any of the crew's threads; in order, if it has none. */
bool engram_matrix_sweep(const engram_matrix *matrix, engram_row_sample sample,
                         const engram_crew *crew, engram_product_fn *visit, void *user);

#endif
