/* The edges of a search, and what its answers must not depend on. */
#include "vec_support.h"

#include "vec/kernels.h"

enum { N = 1300, DIM = 40, K = 10 };

static const vec_source source = {.dim = DIM, .rank = 10, .n_clusters = 12};

static void k_may_be_zero_or_above_the_number_of_rows(void **state)
{
    (void)state;
    float *rows = vec_draw(source, N, 1);
    const size_t sizes[] = {0, 1, 17, N};
    for (engram_vec_method method = ENGRAM_VEC_SCAN; method <= ENGRAM_VEC_HNSW; method++) {
        for (const size_t *n = sizes; n < sizes + ENGRAM_COUNT(sizes); n++) {
            engram_vec *index = vec_build((engram_vec_options){.method = method}, rows, *n, DIM);
            vec_answers all = vec_ask(index, rows, 2, N + 5);
            assert_int_equal(all.n_found, *n);
            vec_check_order(ENGRAM_VEC_COSINE, &all);

            size_t n_found = 1;
            assert_ok(
                engram_vec_search(index, rows, 2, DIM, 0, NULL, NULL, NULL, &n_found, &test_error));
            assert_int_equal(n_found, 0);
            assert_ok(
                engram_vec_search(index, NULL, 0, DIM, K, NULL, NULL, NULL, &n_found, &test_error));

            uint64_t ids[N];
            assert_ok(engram_vec_search(index, rows, 1, DIM, SIZE_MAX, NULL, ids, NULL, &n_found,
                                        &test_error));
            assert_int_equal(n_found, *n);
            assert_memory_equal(ids, all.ids, *n * sizeof *ids);
            engram_vec_close(index);
        }
    }
    free(rows);
}

/* Allows every step-th row: twice each, and among ids that are not there. */
static void search_every(engram_vec *index, const float *rows, const float *queries, size_t step)
{
    enum { N_QUERIES = 20 };
    static uint64_t allowed[3 * N];
    static float kept[N * DIM];
    size_t n = 0;
    for (size_t row = 0; row < N; row += step, n++) {
        memcpy(allowed + 3 * n, (uint64_t[]){row, N + row, row}, 3 * sizeof *allowed);
        memcpy(kept + n * DIM, rows + row * DIM, DIM * sizeof *kept);
    }
    engram_vec_search_options o = {.allowed = allowed, .n_allowed = 3 * n};
    vec_answers found = vec_ask_with(index, queries, N_QUERIES, K, o);
    assert_int_equal(found.n_found, engram_min(n, K));
    vec_check_order(ENGRAM_VEC_COSINE, &found);
    for (size_t i = 0; i < (size_t)N_QUERIES * K; i++) {
        assert_int_equal(found.ids[i] % step, 0);
        found.ids[i] /= step;
    }
    if (n < K) return;
    vec_answers exact = vec_solve(ENGRAM_VEC_COSINE, kept, n, queries, N_QUERIES, DIM, K);
    require_that(vec_overlap(&found, &exact) >= 0.95, "method %d, every %zu rows: %.3f",
                 vec_describe(index).in_use, step, vec_overlap(&found, &exact));
}

static void only_allowed_rows_are_found_however_few_they_are(void **state)
{
    (void)state;
    float *rows = vec_draw(source, N, 1), *queries = vec_draw(source, 20, 2);
    const size_t steps[] = {1, 2, 5, 15, 17, 64, 130, 200, N};
    for (engram_vec_method method = ENGRAM_VEC_SCAN; method <= ENGRAM_VEC_HNSW; method++) {
        engram_vec_options o = {.method = method, .rerank = ENGRAM_VEC_RERANK_FLOAT};
        engram_vec *index = vec_build(o, rows, N - 30, DIM);
        vec_add(index, rows + (size_t)(N - 30) * DIM, 30, NULL);
        for (size_t i = 0; i < ENGRAM_COUNT(steps); i++)
            search_every(index, rows, queries, steps[i]);

        vec_remove_range(index, 7, 1);
        engram_vec_search_options none = {.allowed = (uint64_t[]){7}};
        for (; none.n_allowed < 2; none.n_allowed++)
            assert_int_equal(vec_ask_with(index, queries, 1, K, none).n_found, 0);
        engram_vec_close(index);
    }
    free(rows);
    free(queries);
}

/* Of the first n_copies rows, which are all the same, any will do. */
static void search_among_copies(engram_vec_options o, const float *rows, size_t n_copies)
{
    enum { MANY = 100 };
    engram_vec *index = vec_build(o, rows, N, DIM);
    vec_answers found = vec_ask(index, rows, 1, MANY);
    assert_int_equal(found.n_found, MANY);
    vec_check_order(o.metric, &found);
    size_t n_right = 0, n_others = N - n_copies;
    for (size_t i = 0; i < MANY; i++) n_right += found.ids[i] < n_copies;
    require_that(n_right == MANY, "method %d, metric %d: %zu of %zu copies", o.method, o.metric,
                 n_right, n_copies);

    found = vec_ask(index, rows + n_copies * DIM, n_others, 1);
    n_right = 0;
    for (size_t i = 0; i < n_others; i++) n_right += found.ids[i] == n_copies + i;
    require_that(n_right >= n_others * 97 / 100, "method %d, metric %d: %zu of %zu others",
                 o.method, o.metric, n_right, n_others);
    engram_vec_close(index);
}

static void copies_of_one_vector_are_found_and_hide_no_others(void **state)
{
    (void)state;
    float *rows = vec_draw(source, N, 1);
    const size_t counts[] = {300, 1000, N};
    for (const size_t *n = counts; n < counts + ENGRAM_COUNT(counts); n++) {
        for (size_t i = 1; i < *n; i++) memcpy(rows + i * DIM, rows, DIM * sizeof *rows);
        for (engram_vec_method method = ENGRAM_VEC_SCAN; method <= ENGRAM_VEC_HNSW; method++) {
            engram_vec_options o = {.method = method};
            search_among_copies(o, rows, *n);
            o.metric = ENGRAM_VEC_L2;
            search_among_copies(o, rows, *n);
        }
    }
    free(rows);
}

static void zero_vectors_have_distances_and_products(void **state)
{
    (void)state;
    static const float zeros[N * DIM];
    for (engram_vec_method method = ENGRAM_VEC_SCAN; method <= ENGRAM_VEC_HNSW; method++) {
        engram_vec_options o = {.method = method, .lane = ENGRAM_VEC_FH16};
        for (o.metric = ENGRAM_VEC_INNER_PRODUCT; o.metric <= ENGRAM_VEC_L2; o.metric++) {
            o.rerank = (engram_vec_rerank)(method % 2);
            engram_vec *index = vec_build(o, zeros, N, DIM);
            const float queries[2][DIM] = {{0}, {3, 4}};
            vec_answers found = vec_ask(index, *queries, 2, K);
            vec_check_order(o.metric, &found);
            assert_true(found.n_found == K && found.scores[0] == 0);
            assert_float_equal(found.scores[K], o.metric == ENGRAM_VEC_L2 ? 25 : 0, 1e-4);
            engram_vec_close(index);
        }
    }
}

static void reranking_every_row_is_exact(void **state)
{
    (void)state;
    float *rows = vec_draw(source, N, 1), *queries = vec_draw(source, 20, 2);
    engram_vec *index =
        vec_build((engram_vec_options){.bits = 1, .rerank = ENGRAM_VEC_RERANK_FLOAT}, rows, N, DIM);
    vec_answers exact = vec_solve(ENGRAM_VEC_COSINE, rows, N, queries, 20, DIM, K);
    vec_answers all =
        vec_ask_with(index, queries, 20, K, (engram_vec_search_options){.n_rerank = UINT32_MAX});
    vec_answers few =
        vec_ask_with(index, queries, 20, K, (engram_vec_search_options){.n_rerank = 1});
    assert_memory_equal(all.ids, exact.ids, sizeof all.ids);
    assert_true(few.n_found == K && vec_overlap(&few, &exact) < 0.9);
    engram_vec_close(index);
    free(rows);
    free(queries);
}

enum { N_BATCHED = 70 }; /* more queries than share one pass */

/* Leaves removed rows, and new ones outside the method. Queries go `step` at a time. */
static vec_answers live_and_search(engram_vec_options o, size_t step, const char *path)
{
    float *rows = vec_draw(source, N, 1), *queries = vec_draw(source, N_BATCHED, 2);
    engram_vec *index = vec_build(o, rows, N - 40, DIM);
    vec_save(index, path);
    vec_add(index, rows + (size_t)(N - 40) * DIM, 40, NULL);
    vec_remove_range(index, 100, 30);
    vec_answers all = {N_BATCHED, K};
    for (size_t i = 0; i < N_BATCHED; i += step)
        assert_ok(engram_vec_search(index, queries + i * DIM, engram_min(step, N_BATCHED - i), DIM,
                                    K, NULL, all.ids + i * K, all.scores + i * K, &all.n_found,
                                    &test_error));
    vec_save(index, path);
    engram_vec_close(index);
    free(rows);
    free(queries);
    return all;
}

static void batches_threads_and_kernels_change_no_answer_and_no_byte(void **state)
{
    const char *path = test_path(*state, "a");
    for (engram_vec_method method = ENGRAM_VEC_SCAN; method <= ENGRAM_VEC_HNSW; method++) {
        engram_vec_options o = {.method = method, .metric = (engram_vec_metric)(method % 3)};
        vec_answers wanted = live_and_search(o, N_BATCHED, path);
        engram_buffer bytes = vec_read(path);
        for (size_t i = 0; engram_vec_kernels_at(i); i++) {
            o.kernels = engram_vec_kernels_at(i)->name;
            o.n_threads = 2 + (uint32_t)i;
            vec_answers found = live_and_search(o, 1 + 2 * i, path);
            require_that(vec_same(&found, &wanted) && vec_file_is(path, &bytes), "method %d, %s",
                         method, o.kernels);
        }
        engram_buffer_free(&bytes);
    }
}

/* Only in an index of this size do threads share out the rows of one query. */
static void threads_that_share_a_query_change_no_answer(void **state)
{
    enum { N_ROWS = 18000, WIDE = 256, N_QUERIES = 8 };
    float *rows = vec_draw((vec_source){WIDE}, N_ROWS + N_QUERIES, 1);
    const float *queries = rows + (size_t)N_ROWS * WIDE;
    for (engram_vec_method method = ENGRAM_VEC_SCAN; method <= ENGRAM_VEC_IVF; method += 2) {
        engram_vec_options o = {.method = method, .n_lists = 20};
        engram_vec *one = vec_build(o, rows, N_ROWS - 500, WIDE), *many;
        vec_save(one, test_path(*state, "a"));
        vec_add(one, rows + (size_t)(N_ROWS - 500) * WIDE, 500, NULL);
        vec_remove_range(one, 1000, 500);
        vec_save(one, test_path(*state, "a"));
        o.n_threads = 3;
        assert_ok(engram_vec_open(test_path(*state, "a"), vec_complete(&o), &many, &test_error));
        for (uint32_t i = 0; i < N_QUERIES; i++) {
            engram_vec_search_options how = {.n_probes = 20, .exhaustive = i == 0};
            const float *query = queries + (size_t)i * WIDE;
            vec_answers wanted = vec_ask_with(one, query, 1, 50, how);
            vec_answers found = vec_ask_with(many, query, 1, 50, how);
            assert_true(vec_same(&found, &wanted));
        }
        engram_vec_close(one);
        engram_vec_close(many);
    }
    free(rows);
}

/* They are bounded a second time, by their signs. */
static void long_rows_that_pass_a_lead_are_found_by_any_kernels(void **state)
{
    enum { N_ROWS = 1000, WIDE = 700, N_QUERIES = 20 };
    float *rows = vec_draw((vec_source){WIDE, 10}, N_ROWS + N_QUERIES, 1);
    const float *queries = rows + (size_t)N_ROWS * WIDE;
    engram_vec_options o = {.method = ENGRAM_VEC_FITTED};
    engram_vec *index = vec_build(o, rows, N_ROWS, WIDE);
    vec_answers wanted = vec_ask(index, queries, N_QUERIES, K);
    vec_answers exact = vec_solve(o.metric, rows, N_ROWS, queries, N_QUERIES, WIDE, K);
    assert_true(vec_overlap(&wanted, &exact) > 0.96);
    vec_save(index, test_path(*state, "a"));
    engram_vec_close(index);
    for (size_t i = 0; engram_vec_kernels_at(i); i++) {
        o.kernels = engram_vec_kernels_at(i)->name;
        o.n_threads = 2;
        assert_ok(engram_vec_open(test_path(*state, "a"), vec_complete(&o), &index, &test_error));
        vec_answers found = vec_ask(index, queries, N_QUERIES, K);
        assert_true(vec_same(&found, &wanted));
        engram_vec_close(index);
    }
    free(rows);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(k_may_be_zero_or_above_the_number_of_rows),
        cmocka_unit_test(only_allowed_rows_are_found_however_few_they_are),
        cmocka_unit_test(copies_of_one_vector_are_found_and_hide_no_others),
        cmocka_unit_test(zero_vectors_have_distances_and_products),
        cmocka_unit_test(reranking_every_row_is_exact),
        test_in_folder(batches_threads_and_kernels_change_no_answer_and_no_byte),
        test_in_folder(threads_that_share_a_query_change_no_answer),
        test_in_folder(long_rows_that_pass_a_lead_are_found_by_any_kernels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
