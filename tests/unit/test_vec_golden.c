/* Indexes of format version 1, which every later release must open, search and change. How they
 * were fitted is no part of the format, so nothing compares them with a fresh build. */
#include "vec_support.h"

#include <unistd.h>

enum { N_LATER = 10, N_REMOVED = 4, N_QUERIES = 20, K = 5 };

/* The last N_LATER rows were added, and the first N_REMOVED removed, in two appended changes. */
typedef struct {
    const char *name;
    size_t n_rows, dim;
    engram_vec_options options;
    double least_recall, tolerance; /* the worst error of a score, as a share of a typical one */
} golden;

static const golden goldens[] = {
    {"vec-v1/early.bin",
     40,
     20,
     {.bits = 4,
      .method = ENGRAM_VEC_SCAN,
      .lane = ENGRAM_VEC_FH16,
      .rerank = ENGRAM_VEC_RERANK_FLOAT,
      .seed = 42},
     1,
     1e-6},
    {"vec-v1/scan.bin",
     270,
     40,
     {.bits = 1,
      .metric = ENGRAM_VEC_INNER_PRODUCT,
      .method = ENGRAM_VEC_SCAN,
      .rerank = ENGRAM_VEC_RERANK_SQ8,
      .seed = 7},
     0.95,
     0.01},
    {"vec-v1/lists.bin",
     1010,
     64,
     {.bits = 4, .metric = ENGRAM_VEC_L2, .method = ENGRAM_VEC_IVF, .n_lists = 4, .seed = 42},
     0.9,
     0.06},
    {"vec-v1/graph.bin",
     270,
     90,
     {.bits = 2, .method = ENGRAM_VEC_HNSW, .lane = ENGRAM_VEC_FH16, .n_links = 6, .seed = 42},
     0.8,
     0.18},
};

static float *draw(const golden *g, size_t n, uint64_t seed)
{
    return vec_draw((vec_source){.dim = g->dim, .rank = 4, .common = 0.5F}, n, seed);
}

/* A released format's files never change; with ENGRAM_NEW_GOLDEN set, a missing one is made. */
static void make_if_asked(const golden *g, const float *rows)
{
    const char *path = test_path(GOLDEN_DIR, g->name);
    if (!getenv("ENGRAM_NEW_GOLDEN") || access(path, F_OK) == 0) return;
    size_t n = g->n_rows - N_LATER;
    engram_vec *index = vec_build(g->options, rows, n, g->dim);
    vec_save(index, path);
    for (size_t half = 0; half < 2; half++) {
        ino_t inode = vec_stat(path).st_ino;
        vec_add(index, rows + (n + half * N_LATER / 2) * g->dim, N_LATER / 2, NULL);
        vec_remove_range(index, half * N_REMOVED / 2, N_REMOVED / 2);
        vec_save(index, path);
        require(n < 256 || vec_stat(path).st_ino == inode);
    }
    engram_vec_close(index);
}

static void check_description(const golden *g, engram_vec *index)
{
    engram_vec_info info = vec_describe(index);
    const engram_vec_options *o = &g->options;
    assert_true(info.n_rows == g->n_rows - N_REMOVED && info.dim == g->dim);
    assert_true(info.bits == o->bits && info.metric == o->metric && info.lane == o->lane);
    assert_true(info.rerank == o->rerank && info.seed == o->seed && info.in_use == o->method);
    assert_true(info.n_lists == o->n_lists && info.n_links == o->n_links);
    assert_int_equal(info.n_components > 0, o->method == ENGRAM_VEC_IVF);
}

static void check_answers(const golden *g, engram_vec *index, const float *rows, size_t n)
{
    engram_vec_metric metric = g->options.metric;
    float *queries = draw(g, N_QUERIES, 2);
    vec_answers found = vec_ask(index, queries, N_QUERIES, K);
    vec_answers best =
        vec_ask_with(index, queries, N_QUERIES, K, (engram_vec_search_options){.exhaustive = true});
    vec_answers exact =
        vec_solve(metric, rows + N_REMOVED * g->dim, n - N_REMOVED, queries, N_QUERIES, g->dim, K);
    for (size_t i = 0; i < (size_t)N_QUERIES * K; i++) exact.ids[i] += N_REMOVED;

    vec_answers all = vec_ask(index, queries, 1, n);
    assert_int_equal(all.n_found, n - N_REMOVED);
    double error = 0, energy = 0;
    for (size_t i = 0; i < all.n_found; i++) {
        require(all.ids[i] >= N_REMOVED && all.ids[i] < n);
        double score = vec_measure(metric, rows + all.ids[i] * g->dim, queries, g->dim);
        error = fmax(error, fabs(all.scores[i] - score));
        energy += score * score / (double)all.n_found;
    }
    double recall = vec_overlap(&found, &exact), share = vec_overlap(&found, &best);
    require_that(recall >= g->least_recall && share >= 0.97 && error <= g->tolerance * sqrt(energy),
                 "%s: recall %.3f, or %.3f of the best codes; error %g", g->name, recall, share,
                 error / sqrt(energy));
    free(queries);
}

static void every_golden_index_can_be_searched_and_changed(void **state)
{
    enum { N_MORE = 100 };
    for (const golden *g = goldens; g < goldens + ENGRAM_COUNT(goldens); g++) {
        float *rows = draw(g, g->n_rows + N_MORE, 1);
        make_if_asked(g, rows);
        engram_buffer bytes = vec_read(test_path(GOLDEN_DIR, g->name));
        test_write(*state, "a", bytes.data, bytes.size);
        engram_buffer_free(&bytes);

        engram_vec *index = vec_open(test_path(*state, "a"));
        check_description(g, index);
        check_answers(g, index, rows, g->n_rows);

        /* New rows must be coded, listed and linked as the old ones were. */
        vec_add(index, rows + g->n_rows * g->dim, N_MORE, NULL);
        vec_save(index, test_path(*state, "a"));
        engram_vec_close(index);
        index = vec_open(test_path(*state, "a"));
        check_answers(g, index, rows, g->n_rows + N_MORE);
        engram_vec_close(index);
        free(rows);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_in_folder(every_golden_index_can_be_searched_and_changed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
