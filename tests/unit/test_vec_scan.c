#include "support.h"

#include "vec/best.h"
#include "vec/scan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void fill_gaussian(float *x, size_t n, uint64_t *seed)
{
    for (size_t i = 0; i < n; i++) x[i] = test_gaussian(seed);
}

static float dot(const float *a, const float *b, size_t n)
{
    float sum = 0;
    for (size_t i = 0; i < n; i++) sum += a[i] * b[i];
    return sum;
}

/* Half of the energy is in one dimension, which only a good rotation survives. */
static float *make_rows(const engram_quantiser *q, size_t n, engram_codes *codes, uint64_t *seed)
{
    float *rows = calloc(n * q->dim, sizeof *rows);
    require(rows);
    *codes = (engram_codes){.padded = q->padded};
    for (float *row = rows; row < rows + n * q->dim; row += q->dim) {
        uint8_t code[ENGRAM_VEC_MAX_DIM / 2];
        fill_gaussian(row, q->dim, seed);
        row[0] *= sqrtf((float)q->dim);
        float scale = engram_quantiser_encode(q, row, code);
        require(engram_codes_append(codes, code, scale));
    }
    return rows;
}

static void inner_products_are_as_good_as_four_bits_allow(void **state)
{
    (void)state;
    enum { N = 500 };
    const size_t dims[] = {1, 7, 28, 32, 38, 64, 96, 128};
    uint64_t seed = 2;
    for (size_t d = 0; d < ENGRAM_COUNT(dims); d++) {
        engram_quantiser q;
        engram_codes codes;
        engram_quantiser_init(&q, dims[d], 42);
        float *rows = make_rows(&q, N, &codes, &seed), x[ENGRAM_VEC_MAX_DIM];
        engram_vec_query query;
        engram_match found[N];
        fill_gaussian(x, q.dim, &seed);
        engram_quantiser_query(&q, x, &query);
        require(engram_codes_scan(&codes, &query, 1, N, 1, found));

        /* Lloyd-Max leaves 0.0095 of the energy; uneven blocks lose a little more. */
        float error = 0, bound = 0;
        for (size_t i = 0; i < N; i++) {
            const float *row = rows + found[i].row * q.dim;
            error += powf(found[i].score - dot(row, x, q.dim), 2);
            bound += 0.016F * dot(row, row, q.dim) * dot(x, x, q.dim) / (float)q.dim;
        }
        assert_true(error < bound);
        engram_codes_free(&codes);
        free(rows);
    }
}

static void a_scan_finds_the_best_rows_with_any_number_of_threads(void **state)
{
    (void)state;
    enum { N = 9001, N_QUERIES = 70, K = 37 };
    static engram_vec_query queries[N_QUERIES];
    static engram_match all[N], one[N_QUERIES * K], many[N_QUERIES * K];
    uint64_t seed = 3;
    engram_quantiser q;
    engram_codes codes;
    engram_quantiser_init(&q, 28, 42);
    float *rows = make_rows(&q, N, &codes, &seed);
    for (size_t i = 0; i < N_QUERIES; i++)
        engram_quantiser_query(&q, rows + i * q.dim, &queries[i]);

    require(engram_codes_scan(&codes, queries, N_QUERIES, K, 1, one));
    require(engram_codes_scan(&codes, queries, N_QUERIES, K, 3, many));
    assert_memory_equal(one, many, sizeof one);
    for (size_t i = 0; i < N_QUERIES; i++) {
        require(engram_codes_scan(&codes, &queries[i], 1, N, 1, all));
        engram_best_sort(all, N, N);
        engram_best_sort(one + i * K, K, K);
        assert_memory_equal(one + i * K, all, K * sizeof *all);
    }
    engram_codes_free(&codes);
    free(rows);
}

/* Groups are scattered over the rows, the last has none, and the last query has no direction. */
static void a_scan_by_groups_agrees_with_a_plain_loop(void **state)
{
    (void)state;
    enum { N = 9001, N_QUERIES = 70, N_GROUPS = 1500, FLOOR = 5 };
    static engram_vec_query queries[N_QUERIES];
    static engram_match all[N];
    static uint32_t group_of[N];
    static float want[N_QUERIES][N_GROUPS], got[N_QUERIES][N_GROUPS];
    uint64_t seed = 4;
    engram_quantiser q;
    engram_codes codes;
    engram_quantiser_init(&q, 28, 42);
    float *rows = make_rows(&q, N, &codes, &seed);
    memset(rows + (N_QUERIES - 1) * q.dim, 0, q.dim * sizeof *rows);
    for (size_t i = 0; i < N; i++) group_of[i] = (uint32_t)(engram_random(&seed) % (N_GROUPS - 1));

    for (size_t i = 0; i < N_QUERIES; i++) {
        engram_quantiser_query(&q, rows + i * q.dim, &queries[i]);
        require(engram_codes_scan(&codes, &queries[i], 1, N, 1, all));
        for (size_t group = 0; group < N_GROUPS; group++) want[i][group] = FLOOR;
        for (const engram_match *m = all; m < all + N; m++)
            want[i][group_of[m->row]] = fmaxf(want[i][group_of[m->row]], m->score);
    }
    for (uint32_t n_threads = 1; n_threads <= 4; n_threads++) {
        memset(got, 0, sizeof got);
        require(engram_codes_scan_groups(&codes, (engram_row_groups){group_of, N_GROUPS}, queries,
                                         N_QUERIES, FLOOR, n_threads, got[0]));
        assert_memory_equal(got, want, sizeof want);
    }
    engram_codes_free(&codes);
    free(rows);
}

static void vectors_without_a_direction_score_zero(void **state)
{
    (void)state;
    const float vectors[][2] = {{0, 0}, {NAN, 1}, {1, INFINITY}, {1e30F, 1}};
    engram_quantiser q;
    engram_quantiser_init(&q, 2, 42);
    for (size_t i = 0; i < ENGRAM_COUNT(vectors); i++) {
        uint8_t code[ENGRAM_VEC_PADDING / 2];
        engram_vec_query query;
        engram_quantiser_query(&q, vectors[i], &query);
        assert_true(engram_quantiser_encode(&q, vectors[i], code) == 0 && query.scale == 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inner_products_are_as_good_as_four_bits_allow),
        cmocka_unit_test(a_scan_finds_the_best_rows_with_any_number_of_threads),
        cmocka_unit_test(a_scan_by_groups_agrees_with_a_plain_loop),
        cmocka_unit_test(vectors_without_a_direction_score_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
