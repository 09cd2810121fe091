/* Searches against exact answers. */
#include "vec_support.h"

/* Just enough rows for every method to be fitted. */
enum { N = 1030, N_QUERIES = 40, K = 10 };

typedef struct {
    size_t dim;
    float *rows, *queries;
    vec_answers exact;
    double spread; /* the standard deviation of a query's scores */
} problem;

static void solve(problem *p, engram_vec_metric metric)
{
    p->exact = vec_solve(metric, p->rows, N, p->queries, N_QUERIES, p->dim, K);
    double sum = 0, squares = 0;
    for (size_t i = 0; i < N; i++) {
        double score = vec_measure(metric, p->rows + i * p->dim, p->queries, p->dim);
        sum += score;
        squares += score * score;
    }
    p->spread = sqrt(squares / N - sum * sum / N / N);
}

static problem pose(vec_source source)
{
    return (problem){source.dim, vec_draw(source, N, 1), vec_draw(source, N_QUERIES, 2)};
}

static void problem_free(problem *p)
{
    free(p->rows);
    free(p->queries);
}

typedef struct {
    double recall;
    double error; /* of the scores: the root of its mean square, in spreads */
} quality;

/* Closes the index. */
static quality judge(const problem *p, engram_vec *index)
{
    engram_vec_metric metric = vec_describe(index).metric;
    vec_answers found = vec_ask(index, p->queries, N_QUERIES, K);
    engram_vec_close(index);
    assert_int_equal(found.n_found, K);
    vec_check_order(metric, &found);
    double squares = 0;
    for (size_t i = 0; i < (size_t)N_QUERIES * K; i++) {
        require(found.ids[i] < N);
        const float *row = p->rows + found.ids[i] * p->dim, *query = p->queries + i / K * p->dim;
        squares += pow(found.scores[i] - vec_measure(metric, row, query, p->dim), 2);
    }
    return (quality){vec_overlap(&found, &p->exact), sqrt(squares / N_QUERIES / K) / p->spread};
}

static void expect(const problem *p, engram_vec_options o, quality least)
{
    engram_vec *index = vec_build(o, p->rows, N, p->dim);
    assert_int_equal(vec_describe(index).in_use, o.method);
    quality q = judge(p, index);
    require_that(q.recall >= least.recall && q.error <= least.error,
                 "%zu dimensions, metric %d, method %d, %u bits, lane %d, rerank %d: recall %.3f, "
                 "error %g",
                 p->dim, o.metric, o.method, o.bits, o.lane, o.rerank, q.recall, q.error);
}

static void every_combination_finds_the_neighbours_and_their_scores(void **state)
{
    (void)state;
    const quality least[][3] = {
        [1] = {{0.55, 0.4}, {0.97, 0.003}, {0.98, 1e-6}},
        [2] = {{0.75, 0.17}, {0.97, 0.003}, {0.98, 1e-6}},
        [4] = {{0.9, 0.04}, {0.97, 0.003}, {0.98, 1e-6}},
    };
    problem p = pose((vec_source){.dim = 64, .rank = 12, .common = 0.3F});
    engram_vec_options o = {.n_lists = 16};
    for (o.metric = 0; o.metric <= ENGRAM_VEC_L2; o.metric++) {
        solve(&p, o.metric);
        for (o.method = ENGRAM_VEC_SCAN; o.method <= ENGRAM_VEC_HNSW; o.method++)
            for (o.bits = 1; o.bits <= 4; o.bits *= 2)
                for (o.lane = 0; o.lane <= ENGRAM_VEC_FH16; o.lane++)
                    for (o.rerank = 0; o.rerank <= ENGRAM_VEC_RERANK_FLOAT; o.rerank++)
                        expect(&p, o, least[o.bits][o.rerank]);
    }
    problem_free(&p);
}

static void any_dimension_works(void **state)
{
    (void)state;
    const size_t dims[] = {1, 2, 3, 31, 33, 100, 257};
    for (size_t i = 0; i < ENGRAM_COUNT(dims); i++) {
        problem p = pose((vec_source){.dim = dims[i], .rank = 8});
        engram_vec_options o = {.metric = dims[i] == 1 ? ENGRAM_VEC_L2 : (engram_vec_metric)(i % 3),
                                .rerank = ENGRAM_VEC_RERANK_FLOAT,
                                .lane = (engram_vec_lane)(i % 2)};
        solve(&p, o.metric);
        for (o.method = ENGRAM_VEC_SCAN; o.method <= ENGRAM_VEC_HNSW; o.method++)
            expect(&p, o, (quality){0.95, 1e-6});
        problem_free(&p);
    }
}

static void the_longest_rows_find_themselves(void **state)
{
    enum { DIM = 131072, N_LONG = 5 };
    float *rows = vec_draw((vec_source){DIM}, N_LONG, 1);
    engram_vec *index = vec_build((engram_vec_options){.max_dim = DIM}, rows, N_LONG, DIM);
    assert_ok(engram_vec_save(index, test_path(*state, "a"), &test_error));
    engram_vec_close(index);
    index = vec_open(test_path(*state, "a")); /* which needs no limit to be raised */
    vec_answers found = vec_ask(index, rows, N_LONG, 2);
    for (size_t i = 0; i < N_LONG; i++) {
        assert_int_equal(found.ids[2 * i], i);
        assert_true(found.scores[2 * i] > 0.99F && fabsf(found.scores[2 * i + 1]) < 0.02F);
    }
    engram_vec_close(index);
    free(rows);
}

/* No rotation of one round spreads these out. */
static void sparse_rows_are_coded_as_well_as_dense_ones(void **state)
{
    (void)state;
    problem p = pose((vec_source){.dim = 160});
    for (size_t i = 0; i < N * p.dim; i++)
        if (i % p.dim != i / p.dim % p.dim) p.rows[i] /= 100;
    solve(&p, ENGRAM_VEC_INNER_PRODUCT);
    expect(&p, (engram_vec_options){.metric = ENGRAM_VEC_INNER_PRODUCT, .method = ENGRAM_VEC_SCAN},
           (quality){0.87, 0.22});
    problem_free(&p);
}

static engram_vec *build_row_by_row(engram_vec_options o, const problem *p)
{
    engram_vec *index = vec_build(o, p->rows, 0, p->dim);
    for (size_t i = 0; i < N; i++) vec_add(index, p->rows + i * p->dim, 1, NULL);
    return index;
}

static void a_large_common_part_costs_no_recall(void **state)
{
    (void)state;
    /* The mean cosine is 49 / (49 + 1). */
    problem plain = pose((vec_source){.dim = 128, .rank = 32});
    problem shifted = pose((vec_source){.dim = 128, .rank = 32, .common = 7});
    double cosine = vec_measure(ENGRAM_VEC_COSINE, shifted.rows, shifted.queries, 128);
    assert_true(cosine > 0.97 && cosine < 0.99);
    for (engram_vec_metric metric = 0; metric <= ENGRAM_VEC_L2; metric++) {
        solve(&plain, metric);
        solve(&shifted, metric);
        engram_vec_options o = {.metric = metric};
        double wanted = judge(&plain, vec_build(o, plain.rows, N, 128)).recall - 0.02;
        double at_once = judge(&shifted, vec_build(o, shifted.rows, N, 128)).recall;
        double singly = judge(&shifted, build_row_by_row(o, &shifted)).recall;
        require_that(wanted > 0.85 && at_once >= wanted && singly >= wanted,
                     "metric %d: %.3f at once and %.3f singly, not %.3f", metric, at_once, singly,
                     wanted);
    }
    problem_free(&plain);
    problem_free(&shifted);
}

static void an_emptied_index_takes_a_new_centre(void **state)
{
    (void)state;
    problem p = pose((vec_source){.dim = 64, .rank = 12, .common = 7});
    float *others = vec_draw((vec_source){.dim = 64}, N, 3);
    uint64_t ids[N];
    for (size_t i = 0; i < N; i++) ids[i] = i;
    solve(&p, ENGRAM_VEC_COSINE);
    for (size_t n = 10; n <= N; n *= 100) {
        engram_vec *index = vec_build((engram_vec_options){0}, others, n, p.dim);
        vec_remove_range(index, 0, n);
        vec_add(index, p.rows, N, ids);
        assert_true(judge(&p, index).recall > 0.9);
    }
    free(others);
    problem_free(&p);
}

static void scale(float *x, size_t n, int exponent)
{
    for (size_t i = 0; i < n; i++) x[i] = ldexpf(x[i], exponent);
}

/* As far as a float can hold the scores; and under cosine, the vectors. */
static void magnitude_costs_no_recall(void **state)
{
    (void)state;
    const struct {
        engram_vec_metric metric;
        int of_rows, of_queries; /* powers of two */
    } cases[] = {
        {ENGRAM_VEC_COSINE, -135, 124},
        {ENGRAM_VEC_COSINE, 124, -135},
        {ENGRAM_VEC_L2, -55, -55},
        {ENGRAM_VEC_L2, 45, 45},
        {ENGRAM_VEC_INNER_PRODUCT, -55, -55},
        {ENGRAM_VEC_INNER_PRODUCT, 45, 45},
        {ENGRAM_VEC_INNER_PRODUCT, -55, 45},
        {ENGRAM_VEC_INNER_PRODUCT, 45, -55},
    };
    for (size_t i = 0; i < ENGRAM_COUNT(cases); i++) {
        problem p = pose((vec_source){.dim = 64, .rank = 12, .common = 0.3F});
        scale(p.rows, N * p.dim, cases[i].of_rows);
        scale(p.queries, N_QUERIES * p.dim, cases[i].of_queries);
        solve(&p, cases[i].metric);
        for (engram_vec_method method = ENGRAM_VEC_SCAN; method <= ENGRAM_VEC_HNSW; method++) {
            engram_vec_options o = {.metric = cases[i].metric, .method = method, .n_lists = 16};
            expect(&p, o, (quality){0.9, 0.04});
        }
        problem_free(&p);
    }
}

static void one_long_row_does_not_spoil_the_others(void **state)
{
    (void)state;
    problem p = pose((vec_source){.dim = 64, .rank = 12});
    scale(p.rows, p.dim, 20);
    engram_vec_options o = {.n_lists = 16};
    for (o.metric = ENGRAM_VEC_INNER_PRODUCT; o.metric <= ENGRAM_VEC_L2; o.metric++) {
        solve(&p, o.metric);
        for (o.method = ENGRAM_VEC_SCAN; o.method <= ENGRAM_VEC_HNSW; o.method++)
            expect(&p, o, (quality){0.88, 10});
    }
    problem_free(&p);
}

static void a_graph_survives_growing_and_shrinking(void **state)
{
    (void)state;
    problem p = pose((vec_source){.dim = 64, .rank = 12, .n_clusters = 20});
    engram_vec_options o = {.method = ENGRAM_VEC_HNSW, .rerank = ENGRAM_VEC_RERANK_FLOAT};
    solve(&p, o.metric);
    engram_vec *index = build_row_by_row(o, &p);
    for (size_t first = 0; first + 50 <= N; first += 50) {
        uint64_t ids[50];
        for (size_t i = 0; i < 50; i++) ids[i] = first + i;
        vec_remove_range(index, first, 50);
        vec_add(index, p.rows + first * p.dim, 50, ids);
    }
    assert_ok(engram_vec_optimise(index, &test_error));
    assert_true(judge(&p, index).recall > 0.97);
    problem_free(&p);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_combination_finds_the_neighbours_and_their_scores),
        cmocka_unit_test(any_dimension_works),
        test_in_folder(the_longest_rows_find_themselves),
        cmocka_unit_test(sparse_rows_are_coded_as_well_as_dense_ones),
        cmocka_unit_test(a_large_common_part_costs_no_recall),
        cmocka_unit_test(an_emptied_index_takes_a_new_centre),
        cmocka_unit_test(magnitude_costs_no_recall),
        cmocka_unit_test(one_long_row_does_not_spoil_the_others),
        cmocka_unit_test(a_graph_survives_growing_and_shrinking),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
