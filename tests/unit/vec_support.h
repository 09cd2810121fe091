/* What the tests of libengram_vec share. These fail the test unless the call succeeds. */
#ifndef ENGRAM_TESTS_VEC_SUPPORT_H
#define ENGRAM_TESTS_VEC_SUPPORT_H

#include "support.h"

#include "base/file.h"
#include "base/number.h"
#include "vec_data.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* Like require(), with a printf() format that says which case it was. */
#define require_that(condition, ...)                                                               \
    ((condition) ? (void)0                                                                         \
                 : (print_error(__VA_ARGS__), test_abandon(__FILE__, __LINE__, "\n", #condition)))

/* One thread, unless a test is about threads; and small graphs, which are quick to build. */
static inline const engram_vec_options *vec_complete(engram_vec_options *options)
{
    options->size = sizeof *options;
    if (!options->n_threads) options->n_threads = 1;
    if (!options->n_links) options->n_links = 12;
    if (!options->ef_build) options->ef_build = 40;
    return options;
}

static inline engram_vec_info vec_describe(engram_vec *index)
{
    engram_vec_info info = {.size = sizeof info};
    assert_ok(engram_vec_describe(index, &info, &test_error));
    return info;
}

static inline void vec_add(engram_vec *index, const float *rows, size_t n, const uint64_t *ids)
{
    assert_ok(engram_vec_add(index, rows, n, vec_describe(index).dim, ids, NULL, &test_error));
}

static inline void vec_remove_range(engram_vec *index, uint64_t first, size_t n)
{
    uint64_t *ids = vec_allocate(n, sizeof *ids);
    for (size_t i = 0; i < n; i++) ids[i] = first + i;
    assert_ok(engram_vec_remove(index, ids, n, &test_error));
    free(ids);
}

/* The ids are the rows' numbers. */
static inline engram_vec *vec_build(engram_vec_options options, const float *rows, size_t n,
                                    size_t dim)
{
    engram_vec *index;
    assert_ok(engram_vec_create(dim, vec_complete(&options), &index, &test_error));
    vec_add(index, rows, n, NULL);
    return index;
}

static inline engram_vec *vec_open(const char *path)
{
    engram_vec *index;
    assert_ok(engram_vec_open(path, vec_complete(&(engram_vec_options){0}), &index, &test_error));
    return index;
}

static inline void vec_save(engram_vec *index, const char *path)
{
    assert_ok(engram_vec_save(index, path, &test_error));
}

static inline engram_buffer vec_read(const char *path)
{
    engram_buffer bytes = {0};
    assert_ok(engram_file_read(path, SIZE_MAX, &bytes, &test_error));
    return bytes;
}

static inline bool vec_file_is(const char *path, const engram_buffer *bytes)
{
    engram_buffer now = vec_read(path);
    bool same = now.size == bytes->size && memcmp(now.data, bytes->data, now.size) == 0;
    engram_buffer_free(&now);
    return same;
}

static inline struct stat vec_stat(const char *path)
{
    struct stat info;
    require(stat(path, &info) == 0);
    return info;
}

enum { VEC_MAX_ANSWERS = 4096 };

typedef struct {
    size_t n_queries, k, n_found;
    uint64_t ids[VEC_MAX_ANSWERS];
    float scores[VEC_MAX_ANSWERS];
} vec_answers;

static inline vec_answers vec_ask_with(engram_vec *index, const float *queries, size_t n, size_t k,
                                       engram_vec_search_options options)
{
    vec_answers a = {n, k};
    require(n * k <= VEC_MAX_ANSWERS);
    options.size = sizeof options;
    assert_ok(engram_vec_search(index, queries, n, vec_describe(index).dim, k, &options, a.ids,
                                a.scores, &a.n_found, &test_error));
    return a;
}

static inline vec_answers vec_ask(engram_vec *index, const float *queries, size_t n, size_t k)
{
    return vec_ask_with(index, queries, n, k, (engram_vec_search_options){0});
}

static inline bool vec_same(const vec_answers *a, const vec_answers *b)
{
    bool same = a->n_found == b->n_found;
    for (size_t i = 0; i < VEC_MAX_ANSWERS; i++)
        same = same && a->ids[i] == b->ids[i] && a->scores[i] == b->scores[i];
    return same;
}

/* The share of the wanted answers that were found. */
static inline double vec_overlap(const vec_answers *found, const vec_answers *wanted)
{
    size_t n = 0, k = found->k;
    for (size_t q = 0; q < found->n_queries; q++)
        for (size_t i = 0; i < found->n_found; i++)
            for (size_t j = 0; j < wanted->n_found; j++)
                n += found->ids[q * k + i] == wanted->ids[q * k + j];
    return (double)n / (double)(found->n_queries * wanted->n_found);
}

/* The exact answers, for k <= n_rows. */
static inline vec_answers vec_solve(engram_vec_metric metric, const float *rows, size_t n_rows,
                                    const float *queries, size_t n, size_t dim, size_t k)
{
    vec_answers a = {n, k, k};
    double *merits = vec_allocate(n_rows, sizeof *merits);
    for (size_t q = 0; q < n; q++) {
        for (size_t i = 0; i < n_rows; i++)
            merits[i] =
                vec_merit(metric, vec_measure(metric, rows + i * dim, queries + q * dim, dim));
        for (size_t at = q * k; at < (q + 1) * k; at++) {
            size_t best = 0;
            for (size_t i = 1; i < n_rows; i++)
                if (merits[i] > merits[best]) best = i;
            a.ids[at] = best;
            a.scores[at] = (float)vec_merit(metric, merits[best]);
            merits[best] = -INFINITY;
        }
    }
    free(merits);
    return a;
}

/* Each query's rows are distinct, and their scores are finite and in order. */
static inline void vec_check_order(engram_vec_metric metric, const vec_answers *a)
{
    for (size_t q = 0; q < a->n_queries; q++) {
        const uint64_t *ids = a->ids + q * a->k;
        const float *scores = a->scores + q * a->k;
        for (size_t i = 0; i < a->n_found; i++) {
            require(isfinite(scores[i]));
            require(i == 0 || vec_merit(metric, scores[i]) <= vec_merit(metric, scores[i - 1]));
            for (size_t j = 0; j < i; j++) require(ids[j] != ids[i]);
        }
    }
}

#endif
