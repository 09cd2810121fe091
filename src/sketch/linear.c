#include "sketch/linear.h"

#include "base/number.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { BLOCK = 16 /* rows that stay in cache */, MAX_SWEEPS = 30 };

enum { LANES = 8 }; /* partial sums, so that a dot product vectorises */

void engram_vector_add(float *restrict sum, float factor, const float *restrict vector, size_t dim)
{
    for (size_t i = 0; i < dim; i++) sum[i] += factor * vector[i];
}

void engram_vector_normalise(float *vector, size_t dim)
{
    float length = sqrtf(engram_vector_dot(vector, vector, dim));
    for (size_t i = 0; i < dim; i++) vector[i] = isnormal(length) ? vector[i] / length : 0;
}

float engram_vector_dot(const float *a, const float *b, size_t dim)
{
    float sums[LANES] = {0}, sum = 0;
    size_t i = 0;
    for (; i + LANES <= dim; i += LANES)
        for (size_t lane = 0; lane < LANES; lane++) sums[lane] += a[i + lane] * b[i + lane];
    for (; i < dim; i++) sum += a[i] * b[i];
    for (size_t lane = 0; lane < LANES; lane++) sum += sums[lane];
    return sum;
}

engram_grid engram_grid_new(size_t n_rows, size_t width)
{
    return (engram_grid){calloc(n_rows * width + 1, sizeof(float)), n_rows, width};
}

void engram_grid_free(engram_grid *grid)
{
    free(grid->numbers);
    *grid = (engram_grid){0};
}

engram_grid engram_grid_transposed(engram_grid grid)
{
    engram_grid out = grid.numbers ? engram_grid_new(grid.width, grid.n_rows) : grid;
    for (size_t first = 0; out.numbers && first < grid.n_rows; first += BLOCK)
        for (size_t j = 0; j < grid.width; j++)
            for (size_t i = first; i < engram_min(first + BLOCK, grid.n_rows); i++)
                engram_grid_row(out, j)[i] = engram_grid_row(grid, i)[j];
    return out;
}

static float dot(engram_grid a, size_t i, engram_grid b, size_t j)
{
    return engram_vector_dot(engram_grid_row(a, i), engram_grid_row(b, j), a.width);
}

engram_grid engram_grid_dots(engram_grid a, engram_grid b)
{
    if (!a.numbers || !b.numbers) return (engram_grid){0};
    engram_grid out = engram_grid_new(a.n_rows, b.n_rows);
    for (size_t first = 0; out.numbers && first < b.n_rows; first += BLOCK)
        for (size_t i = 0; i < a.n_rows; i++)
            for (size_t j = first; j < engram_min(first + BLOCK, b.n_rows); j++)
                engram_grid_row(out, i)[j] = dot(a, i, b, j);
    return out;
}

engram_grid engram_grid_mean(engram_grid grid)
{
    engram_grid out = grid.numbers ? engram_grid_new(1, grid.width) : grid;
    for (size_t i = 0; out.numbers && i < grid.n_rows; i++)
        engram_vector_add(out.numbers, 1 / (float)grid.n_rows, engram_grid_row(grid, i),
                          grid.width);
    return out;
}

void engram_grid_cholesky(engram_grid gram, float ridge)
{
    if (!gram.numbers) return;
    float trace = 0;
    for (size_t i = 0; i < gram.n_rows; i++) trace += engram_grid_row(gram, i)[i];
    float least = ridge * trace / (float)gram.n_rows + FLT_MIN;

    for (size_t i = 0; i < gram.n_rows; i++) {
        float *row = engram_grid_row(gram, i);
        for (size_t j = 0; j < i; j++) {
            const float *above = engram_grid_row(gram, j);
            row[j] = (row[j] - engram_vector_dot(row, above, j)) / above[j];
        }
        float rest = row[i] - engram_vector_dot(row, row, i);
        row[i] = sqrtf(least + (rest < 0 ? 0 : rest)); /* below 0 only by rounding */
    }
}

static void add_row(engram_grid rows, size_t to, float factor, size_t from)
{
    engram_vector_add(engram_grid_row(rows, to), factor, engram_grid_row(rows, from), rows.width);
}

static void divide_row(engram_grid rows, size_t row, float divisor)
{
    for (size_t i = 0; i < rows.width; i++) engram_grid_row(rows, row)[i] /= divisor;
}

void engram_grid_solve_lower(engram_grid factor, engram_grid rows)
{
    for (size_t i = 0; factor.numbers && rows.numbers && i < rows.n_rows; i++) {
        for (size_t j = 0; j < i; j++) add_row(rows, i, -engram_grid_row(factor, i)[j], j);
        divide_row(rows, i, engram_grid_row(factor, i)[i]);
    }
}

void engram_grid_solve_upper(engram_grid factor, engram_grid rows)
{
    for (size_t i = rows.n_rows; factor.numbers && rows.numbers && i-- > 0;) {
        divide_row(rows, i, engram_grid_row(factor, i)[i]);
        for (size_t j = 0; j < i; j++) add_row(rows, j, -engram_grid_row(factor, i)[j], i);
    }
}

void engram_grid_orthonormalise(engram_grid rows)
{
    for (size_t i = 0; rows.numbers && i < rows.n_rows; i++) {
        for (size_t j = 0; j < i; j++) add_row(rows, i, -dot(rows, i, rows, j), j);
        engram_vector_normalise(engram_grid_row(rows, i), rows.width);
    }
}

/* One step of Jacobi's method: turns two rows until they are orthogonal, with the longer first.
 * Returns false if they were so already, or are too short to matter. */
static bool turn(engram_grid rows, size_t i, size_t j, float negligible)
{
    float a = dot(rows, i, rows, i), b = dot(rows, j, rows, j), across = dot(rows, i, rows, j);
    if (fabsf(across) <= 1e-5F * sqrtf(a) * sqrtf(b) + negligible && b <= a + negligible)
        return false;
    float angle = atan2f(2 * across, a - b) / 2, cosine = cosf(angle), sine = sinf(angle);
    float *x = engram_grid_row(rows, i), *y = engram_grid_row(rows, j);
    for (size_t k = 0; k < rows.width; k++) {
        float first = cosine * x[k] + sine * y[k];
        y[k] = cosine * y[k] - sine * x[k];
        x[k] = first;
    }
    return true;
}

void engram_grid_diagonalise(engram_grid rows)
{
    if (!rows.numbers) return;
    float energy = engram_vector_dot(rows.numbers, rows.numbers, rows.n_rows * rows.width);
    bool turned = true;
    for (size_t sweep = 0; turned && sweep < MAX_SWEEPS; sweep++) {
        turned = false;
        for (size_t i = 0; i < rows.n_rows; i++)
            for (size_t j = i + 1; j < rows.n_rows; j++)
                turned |= turn(rows, i, j, 1e-12F * energy);
    }
}
