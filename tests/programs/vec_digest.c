/* Checks this CPU's kernels, builds some indexes in the current folder, and prints their answers in
 * full. tests/e2e/test_platforms.py compares both between machines. */
#include "../unit/vec_kernels.h"

#include <inttypes.h>

enum { N = 1100, N_LATER = 20, DIM = 150, N_QUERIES = 8, K = 5 };

static engram_error error;

static bool print_answers(engram_vec *index, const float *queries)
{
    uint64_t ids[N_QUERIES * K];
    float scores[N_QUERIES * K];
    size_t n_found;
    if (engram_vec_search(index, queries, N_QUERIES, DIM, K, NULL, ids, scores, &n_found, &error))
        return false;
    for (size_t i = 0; i < N_QUERIES * n_found; i++) printf("%" PRIu64 " %a\n", ids[i], scores[i]);
    return true;
}

/* Between them, the cases have every method under every metric, and each other choice. */
static bool run_case(unsigned i, const float *rows)
{
    const engram_vec_options options = {
        .size = sizeof options,
        .n_threads = 1,
        .method = (engram_vec_method)(ENGRAM_VEC_SCAN + i / 3),
        .metric = (engram_vec_metric)(i % 3),
        .bits = 1U << (i + i / 3) % 3,
        .rerank = (engram_vec_rerank)((i + 2 * (i / 3)) % 3),
        .lane = (engram_vec_lane)(i % 2),
        .n_lists = 12,
        .n_links = 6,
        .ef_build = 16,
    };
    char path[32];
    snprintf(path, sizeof path, "index-%u", i);
    const float *later = rows + (size_t)N * DIM, *queries = later + (size_t)N_LATER * DIM;
    engram_vec *index;
    bool ok = !engram_vec_create(DIM, &options, &index, &error) &&
              !engram_vec_add(index, rows, N, DIM, NULL, NULL, &error) &&
              !engram_vec_save(index, path, &error) &&
              !engram_vec_add(index, later, N_LATER, DIM, NULL, NULL, &error) &&
              !engram_vec_remove(index, (uint64_t[]){3, N}, 2, &error) &&
              !engram_vec_save(index, path, &error);
    engram_vec_close(index);
    index = NULL;
    ok = ok && !engram_vec_open(path, &options, &index, &error) && print_answers(index, queries);
    engram_vec_close(index);
    return ok;
}

int main(void)
{
    puts(engram_vec_kernels_at(0)->name);
    bool ok = vec_kernels_agree(engram_vec_kernels_at(0));
    vec_source source = {.dim = DIM, .rank = 10, .n_clusters = 8, .common = 0.5F};
    float *rows = vec_draw(source, N + N_LATER + N_QUERIES, 1);
    for (unsigned i = 0; ok && i < 12; i++) ok = run_case(i, rows);
    free(rows);
    fputs(error.message, stderr);
    return !ok;
}
