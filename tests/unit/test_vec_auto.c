/* What is fitted, when, and at what cost in recall. */
#include "vec_support.h"

enum { N = 10000, N_QUERIES = 300, K = 10 };

/* On queries that the fitting never saw. */
static double share_of_best_codes(engram_vec *index, vec_source source,
                                  engram_vec_search_options options)
{
    float *queries = vec_draw(source, N_QUERIES, 2);
    vec_answers found = vec_ask_with(index, queries, N_QUERIES, K, options);
    vec_answers best =
        vec_ask_with(index, queries, N_QUERIES, K, (engram_vec_search_options){.exhaustive = true});
    free(queries);
    return vec_overlap(&found, &best);
}

static engram_vec_method choice_for(vec_source source, engram_vec_metric metric)
{
    float *rows = vec_draw(source, N, 1);
    engram_vec *index = vec_build((engram_vec_options){.metric = metric}, rows, N, source.dim);
    engram_vec_method in_use = vec_describe(index).in_use;
    double share = share_of_best_codes(index, source, (engram_vec_search_options){0});
    require_that(share >= 0.99, "metric %d, method %d: %.4f", metric, in_use, share);
    engram_vec_close(index);
    free(rows);
    return in_use;
}

static void data_with_structure_is_fitted(void **state)
{
    (void)state;
    vec_source flat = {.dim = 384, .rank = 12, .common = 0.5F};
    vec_source clustered = {.dim = 96, .rank = 24, .n_clusters = 100};
    assert_int_not_equal(choice_for(flat, ENGRAM_VEC_COSINE), ENGRAM_VEC_SCAN);
    for (engram_vec_metric metric = 0; metric <= ENGRAM_VEC_L2; metric++)
        assert_int_equal(choice_for(clustered, metric), ENGRAM_VEC_IVF);
}

static void noise_is_scanned(void **state)
{
    (void)state;
    assert_int_equal(choice_for((vec_source){.dim = 256}, ENGRAM_VEC_COSINE), ENGRAM_VEC_SCAN);
}

static void fitting_waits_for_enough_rows_and_for_the_last_of_them(void **state)
{
    enum { DIM = 64, FEW = 500, MANY = 1500 };
    float *rows = vec_draw((vec_source){.dim = DIM, .rank = 8}, MANY, 1);
    const engram_vec_add_options defer = {.size = sizeof defer, .defer = true};
    for (int ending = 0; ending < 3; ending++) {
        engram_vec *index =
            vec_build((engram_vec_options){.method = ENGRAM_VEC_IVF, .n_lists = 7}, rows, FEW, DIM);
        assert_ok(engram_vec_add(index, rows + (size_t)FEW * DIM, MANY - FEW, DIM, NULL, &defer,
                                 &test_error));
        assert_int_equal(vec_describe(index).in_use, ENGRAM_VEC_SCAN);
        assert_int_equal(vec_describe(index).n_rows, MANY);

        if (ending == 0) vec_add(index, NULL, 0, NULL);
        if (ending == 1) assert_ok(engram_vec_optimise(index, &test_error));
        if (ending == 2) vec_save(index, test_path(*state, "a"));
        assert_int_equal(vec_describe(index).in_use, ENGRAM_VEC_IVF);
        assert_int_equal(vec_describe(index).n_lists, 7);
        engram_vec_close(index);
    }
    free(rows);
}

static void a_wider_search_finds_more(void **state)
{
    (void)state;
    vec_source source = {.dim = 64, .rank = 16};
    float *rows = vec_draw(source, 2000, 1);
    const engram_vec_search_options narrow = {.n_probes = 1, .ef_search = 1};
    const engram_vec_search_options wide = {.n_probes = UINT32_MAX, .ef_search = 300};
    for (engram_vec_method method = ENGRAM_VEC_IVF; method <= ENGRAM_VEC_HNSW; method++) {
        engram_vec *index = vec_build((engram_vec_options){.method = method}, rows, 2000, 64);
        assert_true(share_of_best_codes(index, source, narrow) < 0.95);
        assert_true(share_of_best_codes(index, source, wide) > 0.99);
        engram_vec_close(index);
    }
    free(rows);
}

/* They lie outside the components and the clusters that the first rows showed. */
static void rows_of_another_kind_are_found_while_they_are_few(void **state)
{
    (void)state;
    enum { DIM = 128, HALF = 1200, STEP = 300 };
    vec_source later = {.dim = DIM, .rank = 40};
    float *first = vec_draw((vec_source){.dim = DIM, .rank = 4}, HALF, 1);
    float *second = vec_draw(later, HALF, 3);
    for (engram_vec_method method = ENGRAM_VEC_FITTED; method <= ENGRAM_VEC_IVF; method++) {
        engram_vec *index = vec_build((engram_vec_options){.method = method}, first, HALF, DIM);
        for (size_t i = 0; i < HALF; i += STEP) {
            vec_add(index, second + i * DIM, STEP, NULL);
            double share = share_of_best_codes(index, later, (engram_vec_search_options){0});
            require_that(share > 0.98, "method %d, %zu rows: %.4f", method, i + STEP, share);
        }
        engram_vec_close(index);
    }
    free(first);
    free(second);
}

/* The nearest lists then hold nothing that may be found. */
static void lists_reach_past_rows_that_are_hidden_or_gone(void **state)
{
    (void)state;
    enum { N_ROWS = 4000, DIM = 48, N_ASKED = 100, N_NEAR = 800 };
    vec_source source = {.dim = DIM, .rank = 24, .n_clusters = 40};
    float *rows = vec_draw(source, N_ROWS, 1), *queries = vec_draw(source, N_ASKED, 2);
    double by_list = 0, by_removal = 0;
    for (size_t i = 0; i < 5; i++) {
        engram_vec *index =
            vec_build((engram_vec_options){.method = ENGRAM_VEC_IVF}, rows, N_ROWS, DIM);
        vec_answers near = vec_ask(index, queries + i * DIM, 1, N_NEAR);
        engram_vec_search_options all = {.exhaustive = true};
        engram_vec_search_options only = {.allowed = near.ids, .n_allowed = N_NEAR};
        vec_answers found = vec_ask_with(index, queries, N_ASKED, 10, only);
        only.exhaustive = true;
        vec_answers wanted = vec_ask_with(index, queries, N_ASKED, 10, only);
        by_list += vec_overlap(&found, &wanted) / 5;

        assert_ok(engram_vec_remove(index, near.ids, N_NEAR, &test_error));
        found = vec_ask(index, queries, N_ASKED, 10);
        wanted = vec_ask_with(index, queries, N_ASKED, 10, all);
        by_removal += vec_overlap(&found, &wanted) / 5;
        engram_vec_close(index);
    }
    require_that(by_list > 0.98 && by_removal > 0.98, "%.4f, %.4f", by_list, by_removal);
    free(rows);
    free(queries);
}

/* Codes tell the clusters apart, but hardly the rows within one. */
static void reranking_goes_deeper_in_tight_clusters(void **state)
{
    (void)state;
    enum { N_ROWS = 3000, DIM = 64, N_CLUSTERS = 10, N_ASKED = 40 };
    vec_source noise = {.dim = DIM};
    float *rows = vec_draw(noise, N_ROWS + N_ASKED, 1), *centres = vec_draw(noise, N_CLUSTERS, 2);
    for (size_t i = 0; i < (size_t)(N_ROWS + N_ASKED) * DIM; i++)
        rows[i] += 8 * centres[i % ((size_t)N_CLUSTERS * DIM)];
    const float *queries = rows + (size_t)N_ROWS * DIM;
    engram_vec_options options = {.metric = ENGRAM_VEC_L2, .rerank = ENGRAM_VEC_RERANK_FLOAT};
    engram_vec *index = vec_build(options, rows, N_ROWS, DIM);

    vec_answers exact = vec_solve(ENGRAM_VEC_L2, rows, N_ROWS, queries, N_ASKED, DIM, 10);
    vec_answers fixed =
        vec_ask_with(index, queries, N_ASKED, 10, (engram_vec_search_options){.n_rerank = 30});
    vec_answers found = vec_ask(index, queries, N_ASKED, 10);
    assert_true(vec_overlap(&fixed, &exact) < 0.9);
    require_that(vec_overlap(&found, &exact) > 0.98, "%.4f", vec_overlap(&found, &exact));
    engram_vec_close(index);
    free(rows);
    free(centres);
}

static void an_empty_allow_list_allows_nothing(void **state)
{
    (void)state;
    const float row[] = {1, 2};
    engram_vec *index = vec_build((engram_vec_options){0}, row, 1, 2);
    engram_vec_search_options options = {.size = sizeof options, .restricted = true};
    vec_answers none = vec_ask_with(index, row, 1, 1, options);
    assert_int_equal(none.n_found, 0);
    options = (engram_vec_search_options){.size = sizeof options, .n_allowed = 5};
    assert_fails(engram_vec_search(index, row, 1, 2, 1, &options, none.ids, NULL, &none.n_found,
                                   &test_error),
                 ENGRAM_ERR_INVALID, "missing");
    engram_vec_close(index);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(data_with_structure_is_fitted),
        cmocka_unit_test(noise_is_scanned),
        test_in_folder(fitting_waits_for_enough_rows_and_for_the_last_of_them),
        cmocka_unit_test(a_wider_search_finds_more),
        cmocka_unit_test(rows_of_another_kind_are_found_while_they_are_few),
        cmocka_unit_test(lists_reach_past_rows_that_are_hidden_or_gone),
        cmocka_unit_test(reranking_goes_deeper_in_tight_clusters),
        cmocka_unit_test(an_empty_allow_list_allows_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
