#include "support.h"

#include "synthetic_prints.h"

#include <math.h>

enum { N = 19, WIDTH = 37 };

static double dot(engram_grid a, size_t i, engram_grid b, size_t j)
{
    double sum = 0;
    for (size_t k = 0; k < a.width; k++)
        sum += (double)engram_grid_row(a, i)[k] * engram_grid_row(b, j)[k];
    return sum;
}

static void solving_undoes_a_ridged_gram_matrix(void **state)
{
    (void)state;
    engram_grid a = synthetic_grid(N, WIDTH, 1), b = synthetic_grid(N, 3, 2);
    engram_grid x = synthetic_grid(N, 3, 2), factor = engram_grid_dots(a, a);
    double ridge = 0;
    for (size_t i = 0; i < N; i++) ridge += 0.1 * dot(a, i, a, i) / N;
    engram_grid_cholesky(factor, 0.1F);
    engram_grid_solve_lower(factor, x);
    engram_grid_solve_upper(factor, x);
    for (size_t i = 0; i < N; i++) {
        for (size_t k = 0; k < 3; k++) {
            double sum = ridge * engram_grid_row(x, i)[k];
            for (size_t j = 0; j < N; j++) sum += dot(a, i, a, j) * engram_grid_row(x, j)[k];
            require(fabs(sum - engram_grid_row(b, i)[k]) < 1e-4);
        }
    }
    engram_grid_free(&a);
    engram_grid_free(&b);
    engram_grid_free(&x);
    engram_grid_free(&factor);
}

static void gram_schmidt_gives_an_orthonormal_basis(void **state)
{
    (void)state;
    engram_grid rows = synthetic_grid(N, WIDTH, 3), before = synthetic_grid(N, WIDTH, 3);
    engram_grid_orthonormalise(rows);
    for (size_t i = 0; i < N; i++) {
        double inside = 0;
        for (size_t j = 0; j < N; j++) require(fabs(dot(rows, i, rows, j) - (i == j)) < 1e-5);
        for (size_t j = 0; j <= i; j++) inside += pow(dot(before, i, rows, j), 2);
        require(fabs(inside / dot(before, i, before, i) - 1) < 1e-5);
    }
    engram_grid_free(&rows);
    engram_grid_free(&before);
}

/* Orthogonal rows that keep A'A are the singular vectors. Those past the rank must vanish. */
static void check_diagonalised(size_t n_rows, size_t width)
{
    engram_grid rows = synthetic_grid(n_rows, width, 4), before = engram_grid_transposed(rows);
    engram_grid_diagonalise(rows);
    engram_grid after = engram_grid_transposed(rows);
    for (size_t i = 0; i < width; i++)
        for (size_t j = 0; j < width; j++)
            require(fabs(dot(before, i, before, j) - dot(after, i, after, j)) < 2e-3);
    for (size_t i = 1; i < n_rows; i++) {
        for (size_t j = 0; j < i; j++) require(fabs(dot(rows, i, rows, j)) < 2e-3);
        require(dot(rows, i, rows, i) <= (i < width ? dot(rows, i - 1, rows, i - 1) : 1e-4));
    }
    engram_grid_free(&rows);
    engram_grid_free(&before);
    engram_grid_free(&after);
}

static void diagonalising_finds_singular_vectors(void **state)
{
    (void)state;
    check_diagonalised(N, WIDTH);
    check_diagonalised(WIDTH, N);
}

static void a_failed_allocation_sticks(void **state)
{
    (void)state;
    engram_grid sound = synthetic_grid(N, WIDTH, 5), failed = {NULL, N, WIDTH};
    assert_null(engram_grid_transposed(failed).numbers);
    assert_null(engram_grid_mean(failed).numbers);
    assert_null(engram_grid_dots(sound, failed).numbers);
    engram_grid_cholesky(failed, 1);
    engram_grid_solve_lower(failed, sound);
    engram_grid_solve_upper(sound, failed);
    engram_grid_orthonormalise(failed);
    engram_grid_diagonalise(failed);
    engram_grid_free(&sound);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(solving_undoes_a_ridged_gram_matrix),
        cmocka_unit_test(gram_schmidt_gives_an_orthonormal_basis),
        cmocka_unit_test(diagonalising_finds_singular_vectors),
        cmocka_unit_test(a_failed_allocation_sticks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
