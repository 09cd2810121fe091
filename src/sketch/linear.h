/* The little linear algebra that fingerprints need. docs/building.md says why it is not LAPACK's.
 *
 * Failure sticks: a grid that could not be allocated has no numbers, and whatever is made from it
 * has none either. So do several steps, then check the last. Free every grid. */
#ifndef ENGRAM_SKETCH_LINEAR_H
#define ENGRAM_SKETCH_LINEAR_H

#include <stdbool.h>
#include <stddef.h>

/* Adds a multiple of one vector to another. */
void engram_vector_add(float *restrict sum, float factor, const float *restrict vector, size_t dim);

/* Scales to length 1, unless the vector is zero. */
void engram_vector_normalise(float *vector, size_t dim);

float engram_vector_dot(const float *a, const float *b, size_t dim);

typedef struct {
    float *numbers; /* row by row */
    size_t n_rows, width;
} engram_grid;

static inline float *engram_grid_row(engram_grid grid, size_t row)
{
    return grid.numbers + row * grid.width;
}

/* Of zeros. */
engram_grid engram_grid_new(size_t n_rows, size_t width);
void engram_grid_free(engram_grid *grid);

engram_grid engram_grid_transposed(engram_grid grid);

/* Each row of `a` dotted with each row of `b`: a times the transpose of b. */
engram_grid engram_grid_dots(engram_grid a, engram_grid b);

/* One row: the mean of all. */
engram_grid engram_grid_mean(engram_grid grid);

/* Replaces the lower triangle of a Gram matrix G with L, where LL' is G plus `ridge` times its mean
 * eigenvalue. Any positive ridge makes that possible; numbers that are not finite make L so too. */
void engram_grid_cholesky(engram_grid gram, float ridge);

/* Multiply `rows` from the left by the inverse of L, and by that of its transpose. */
void engram_grid_solve_lower(engram_grid factor, engram_grid rows);
void engram_grid_solve_upper(engram_grid factor, engram_grid rows);

/* Gram-Schmidt. Unlike singular vectors, the result changes smoothly with the input. */
void engram_grid_orthonormalise(engram_grid rows);

/* Replaces the rows with their right singular vectors times the singular values, largest first. Of
 * a symmetric matrix that is positive definite, these are the eigenvectors and eigenvalues. */
void engram_grid_diagonalise(engram_grid rows);

#endif
