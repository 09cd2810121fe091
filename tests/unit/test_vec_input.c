/* Bad input names its row or its cause, and changes nothing. */
#include "vec_support.h"

enum { DIM = 20, N_BATCH = 300, BAD = 290, FIRST_ROW = 1000, FIRST_ID = 5000 };

static const vec_source source = {.dim = DIM, .rank = 6};

static void refuse_rows(engram_vec *index)
{
    const engram_vec_add_options o = {.size = sizeof o, .first_row = FIRST_ROW};
    float *rows = vec_draw(source, N_BATCH, 2), *bad = rows + (size_t)BAD * DIM;
    uint64_t ids[N_BATCH];
    for (size_t i = 0; i < N_BATCH; i++) ids[i] = FIRST_ID + i;
#define ADD(n, dim) engram_vec_add(index, rows, n, dim, ids, &o, &test_error)

    assert_fails(ADD(1, DIM + 1), ENGRAM_ERR_INVALID, "have 21 dimensions, and the index 20");
    ids[BAD] = ids[3];
    assert_fails(ADD(N_BATCH, DIM), ENGRAM_ERR_INVALID, "row 1290 has a duplicate id: 5003");
    ids[BAD] = 0;
    if (vec_describe(index).n_rows > 0)
        assert_fails(ADD(N_BATCH, DIM), ENGRAM_ERR_INVALID, "row 1290 has a duplicate id: 0");
    ids[BAD] = FIRST_ID + BAD;

    bad[DIM + 2] = NAN; /* the first bad row is the one that is named */
    bad[7] = NAN;
    assert_fails(ADD(N_BATCH, DIM), ENGRAM_ERR_INVALID, "row 1290 has NaN in dimension 7");
    bad[7] = -INFINITY;
    assert_fails(ADD(N_BATCH, DIM), ENGRAM_ERR_INVALID, "row 1290 has an infinity in dimension 7");
    memset(bad, 0, DIM * sizeof *bad);
    if (vec_describe(index).metric == ENGRAM_VEC_COSINE) {
        assert_fails(ADD(N_BATCH, DIM), ENGRAM_ERR_INVALID, "row 1290 is a zero vector");
    } else {
        bad[0] = 3e38F;
        assert_fails(ADD(N_BATCH, DIM), ENGRAM_ERR_LIMIT, "row 1290 is longer than the limit");
    }
    assert_int_equal(engram_vec_add(index, rows, N_BATCH, DIM, NULL, NULL, NULL) != ENGRAM_OK, 1);
    free(rows);
}

static void refuse_removals(engram_vec *index)
{
    assert_fails(engram_vec_remove(index, (uint64_t[]){FIRST_ID}, 1, &test_error),
                 ENGRAM_ERR_NOT_FOUND, "no row has id 5000");
    assert_ok(engram_vec_remove(index, NULL, 0, &test_error));
    if (vec_describe(index).n_rows == 0) return;
    assert_fails(engram_vec_remove(index, (uint64_t[]){0, 1, UINT64_MAX}, 3, &test_error),
                 ENGRAM_ERR_NOT_FOUND, "no row has id 18446744073709551615");
    assert_fails(engram_vec_remove(index, (uint64_t[]){1, 0, 1}, 3, &test_error),
                 ENGRAM_ERR_INVALID, "id 1 is given twice");
}

/* Against a twin that was never given the bad input. */
static void compare_with_twin(const char *folder, engram_vec_options o, size_t n)
{
    float *rows = vec_draw(source, n + 1, 1);
    engram_vec *index = vec_build(o, rows, n, DIM), *twin = vec_build(o, rows, n, DIM);
    refuse_rows(index);
    refuse_removals(index);
    for (int round = 0; round < 2; round++) {
        vec_answers found = vec_ask(index, rows, 1, n + 1), wanted = vec_ask(twin, rows, 1, n + 1);
        assert_true(vec_same(&found, &wanted));
        vec_save(index, test_path(folder, "index"));
        vec_save(twin, test_path(folder, "twin"));
        engram_buffer bytes = vec_read(test_path(folder, "twin"));
        require_that(vec_file_is(test_path(folder, "index"), &bytes), "method %d, %zu rows",
                     o.method, n);
        engram_buffer_free(&bytes);
        vec_add(index, rows + n * DIM, 1, NULL);
        vec_add(twin, rows + n * DIM, 1, NULL);
    }
    engram_vec_close(index);
    engram_vec_close(twin);
    free(rows);
}

static void a_bad_change_leaves_no_trace(void **state)
{
    const size_t sizes[] = {0, 3, 300, 1001};
    for (engram_vec_method method = ENGRAM_VEC_SCAN; method <= ENGRAM_VEC_HNSW; method++) {
        for (size_t i = 0; i < ENGRAM_COUNT(sizes); i++) {
            engram_vec_options o = {.method = method, .n_threads = 2};
            o.metric = (engram_vec_metric)((method + i) % 3);
            o.rerank = (engram_vec_rerank)(i % 3);
            compare_with_twin(*state, o, sizes[i]);
        }
    }
}

static void a_bad_row_far_into_a_long_batch_is_named(void **state)
{
    (void)state;
    enum { WIDE = 4096, MANY = 300 }; /* several chunks' worth */
    float *rows = vec_draw((vec_source){WIDE}, MANY, 1);
    engram_vec_options o = {.rerank = ENGRAM_VEC_RERANK_FLOAT};
    engram_vec *index = vec_build(o, rows, 2, WIDE);
    rows[(size_t)BAD * WIDE] = NAN;
    assert_fails(engram_vec_add(index, rows, MANY, WIDE, NULL, NULL, &test_error),
                 ENGRAM_ERR_INVALID, "row 290 has NaN");
    assert_int_equal(vec_ask(index, rows, 1, 10).n_found, 2);
    engram_vec_close(index);
    free(rows);
}

static void a_bad_query_is_named(void **state)
{
    (void)state;
    float *rows = vec_draw(source, 5, 1), *bad = rows + (size_t)3 * DIM;
    const engram_vec_search_options o = {.size = sizeof o, .first_row = FIRST_ROW};
    uint64_t ids[5];
    size_t n_found;
#define SEARCH(dim) engram_vec_search(index, rows, 5, dim, 1, &o, ids, NULL, &n_found, &test_error)
    for (engram_vec_metric metric = 0; metric <= ENGRAM_VEC_L2; metric++) {
        engram_vec *index = vec_build((engram_vec_options){.metric = metric}, rows, metric, DIM);
        assert_fails(SEARCH(DIM - 1), ENGRAM_ERR_INVALID, "have 19 dimensions, and the index 20");
        memset(bad, 0, DIM * sizeof *bad);
        if (metric == ENGRAM_VEC_COSINE)
            assert_fails(SEARCH(DIM), ENGRAM_ERR_INVALID, "query 1003 is a zero vector");
        bad[1] = 1e20F;
        if (metric != ENGRAM_VEC_COSINE)
            assert_fails(SEARCH(DIM), ENGRAM_ERR_LIMIT, "query 1003 is longer than the limit");
        bad[1] = INFINITY;
        assert_fails(SEARCH(DIM), ENGRAM_ERR_INVALID, "query 1003 has an infinity in dimension 1");
        bad[1] = NAN;
        assert_fails(SEARCH(DIM), ENGRAM_ERR_INVALID, "query 1003 has NaN in dimension 1");
        assert_int_equal(n_found, 0);
        engram_vec_close(index);
    }
    free(rows);
}

static void bad_options_are_named(void **state)
{
    (void)state;
    struct {
        const char *words;
        size_t dim;
        engram_vec_options options;
        engram_status status;
    } cases[] = {
        {"at least 1 dimension", 0, {0}, ENGRAM_ERR_INVALID},
        {"65537 dimensions are more than the limit of 65536", 65537, {0}, ENGRAM_ERR_LIMIT},
        {"more than the limit", ((size_t)1 << 32) + 8, {0}, ENGRAM_ERR_LIMIT},
        {"the limit of 7", 8, {.max_dim = 7}, ENGRAM_ERR_LIMIT},
        {"cannot be above 131072", 8, {.max_dim = 131073}, ENGRAM_ERR_LIMIT},
        {"1, 2 or 4, not 3", 8, {.bits = 3}, ENGRAM_ERR_INVALID},
        {"1, 2 or 4, not 8", 8, {.bits = 8}, ENGRAM_ERR_INVALID},
        {"metric", 8, {.metric = 3}, ENGRAM_ERR_INVALID},
        {"method", 8, {.method = 5}, ENGRAM_ERR_INVALID},
        {"lane", 8, {.lane = 2}, ENGRAM_ERR_INVALID},
        {"reranking", 8, {.rerank = 3}, ENGRAM_ERR_INVALID},
        {"lists", 8, {.n_lists = UINT32_MAX}, ENGRAM_ERR_INVALID},
        {"links must be from 2 to 256, not 1", 8, {.n_links = 1}, ENGRAM_ERR_INVALID},
        {"links must be from 2 to 256, not 257", 8, {.n_links = 257}, ENGRAM_ERR_INVALID},
        {"breadth", 8, {.ef_build = UINT32_MAX}, ENGRAM_ERR_INVALID},
        {"threads", 8, {.n_threads = UINT32_MAX}, ENGRAM_ERR_LIMIT},
        {"no \"abacus\" kernels", 8, {.kernels = "abacus"}, ENGRAM_ERR_UNSUPPORTED},
    };
    for (size_t i = 0; i < ENGRAM_COUNT(cases); i++) {
        engram_vec *index = (engram_vec *)cases;
        assert_fails(
            engram_vec_create(cases[i].dim, vec_complete(&cases[i].options), &index, &test_error),
            cases[i].status, cases[i].words);
        assert_null(index);
    }
}

static void the_extremes_of_each_option_work(void **state)
{
    (void)state;
    enum { N = 1000 };
    float *rows = vec_draw(source, N, 1);
    const engram_vec_options cases[] = {
        {.method = ENGRAM_VEC_IVF, .n_lists = 1},
        {.method = ENGRAM_VEC_IVF, .n_lists = 1 << 20},
        {.method = ENGRAM_VEC_HNSW, .n_links = 2, .ef_build = 1},
        {.method = ENGRAM_VEC_HNSW, .n_links = 256, .seed = UINT32_MAX},
    };
    for (size_t i = 0; i < ENGRAM_COUNT(cases); i++) {
        engram_vec *index = vec_build(cases[i], rows, N, DIM);
        engram_vec_search_options widest = {.n_probes = UINT32_MAX, .ef_search = UINT32_MAX};
        assert_int_equal(vec_describe(index).in_use, cases[i].method);
        assert_int_equal(vec_ask(index, rows, 1, 100).n_found, 100);
        assert_int_equal(vec_ask_with(index, rows + DIM, 1, 1, widest).ids[0], 1);
        engram_vec_close(index);
    }
    free(rows);
}

static void structs_may_be_older_or_newer_than_the_library(void **state)
{
    (void)state;
    struct {
        engram_vec_options known;
        uint64_t unknown;
    } newer = {{.size = sizeof newer}, 1};
    engram_vec *index;
    assert_fails(engram_vec_create(DIM, &newer.known, &index, &test_error), ENGRAM_ERR_UNSUPPORTED,
                 "does not have");
    newer.unknown = 0;
    assert_ok(engram_vec_create(DIM, &newer.known, &index, &test_error));
    engram_vec_close(index);

    engram_vec_options older = {.bits = 2, .seed = 7};
    assert_fails(engram_vec_create(DIM, &older, &index, &test_error), ENGRAM_ERR_INVALID, "size");
    older.size = offsetof(engram_vec_options, seed);
    assert_ok(engram_vec_create(DIM, &older, &index, &test_error));
    assert_true(vec_describe(index).bits == 2 && vec_describe(index).seed == 42);

    size_t n_found;
    assert_fails(
        engram_vec_add(index, NULL, 0, DIM, NULL, &(engram_vec_add_options){0}, &test_error),
        ENGRAM_ERR_INVALID, "size");
    assert_fails(engram_vec_search(index, NULL, 0, DIM, 1, &(engram_vec_search_options){0}, NULL,
                                   NULL, &n_found, &test_error),
                 ENGRAM_ERR_INVALID, "size");

    struct {
        engram_vec_info known;
        uint64_t unknown;
    } info = {{.bits = 9}, 9};
    assert_fails(engram_vec_describe(index, &info.known, &test_error), ENGRAM_ERR_INVALID, "size");
    info.known.size = offsetof(engram_vec_info, bits);
    assert_ok(engram_vec_describe(index, &info.known, &test_error));
    assert_true(info.known.dim == DIM && info.known.bits == 9);
    info.known.size = sizeof info;
    assert_ok(engram_vec_describe(index, &info.known, &test_error));
    assert_true(info.known.bits == 2 && info.unknown == 0);
    engram_vec_close(index);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_in_folder(a_bad_change_leaves_no_trace),
        cmocka_unit_test(a_bad_row_far_into_a_long_batch_is_named),
        cmocka_unit_test(a_bad_query_is_named),
        cmocka_unit_test(bad_options_are_named),
        cmocka_unit_test(the_extremes_of_each_option_work),
        cmocka_unit_test(structs_may_be_older_or_newer_than_the_library),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
