/* vec search. */
#include "base/clock.h"
#include "base/number.h"
#include "eval/statistics.h"
#include "ops/vec.h"
#include "ops/vec_input.h"

#include <stdlib.h>

enum { DEFAULT_K = 10 };

typedef struct {
    engram_vec *index;
    engram_vectors *queries;
    engram_vec_search_options options;
    size_t k;
    json_t *ids, *scores; /* an array for each query so far */
    engram_buffer ms;     /* and a double */
} search;

/* The digits that a float holds, so that 0.9 is not 0.899999976. JSON has no infinity. */
static json_t *json_score(float score)
{
    char text[32];
    snprintf(text, sizeof text, "%.7g", score);
    return isfinite(score) ? json_real(strtod(text, NULL)) : json_null();
}

static bool keep_hits(search *s, const uint64_t *ids, const float *scores, size_t n)
{
    json_t *id_list = json_array(), *score_list = json_array();
    int failed = json_array_append(s->ids, id_list) | json_array_append(s->scores, score_list);
    for (size_t i = 0; !failed && i < n; i++)
        failed = json_array_append_new(id_list, json_integer((json_int_t)ids[i])) |
                 json_array_append_new(score_list, json_score(scores[i]));
    json_decref(id_list);
    json_decref(score_list);
    return !failed;
}

/* Queries that are searched together share the time equally. */
static engram_status search_together(search *s, const float *queries, size_t n, engram_error *err)
{
    uint64_t *ids = calloc(n, s->k * sizeof *ids);
    float *scores = calloc(n, s->k * sizeof *scores);
    size_t n_found = 0;
    double start = engram_now_ms();
    engram_status st = ids && scores ? ENGRAM_OK : engram_fail_nomem(err);
    if (st == ENGRAM_OK)
        st = engram_vec_search(s->index, queries, n, engram_vectors_dim(s->queries), s->k,
                               &s->options, ids, scores, &n_found, err);
    double each = (engram_now_ms() - start) / (double)n;
    for (size_t i = 0; st == ENGRAM_OK && i < n; i++) {
        engram_buffer_put(&s->ms, &each, sizeof each);
        if (s->ms.failed || !keep_hits(s, ids + i * s->k, scores + i * s->k, n_found))
            st = engram_fail_nomem(err);
    }
    free(ids);
    free(scores);
    return engram_blame(engram_vectors_name(s->queries), st, err);
}

static engram_status search_all(const engram_call *call, search *s, engram_error *err)
{
    size_t dim = engram_vectors_dim(s->queries);
    bool batch = engram_arg_flag(call, "batch");
    engram_status st = ENGRAM_OK;
    for (engram_chunk chunk = {0}; st == ENGRAM_OK && !chunk.last;) {
        st = engram_vectors_next(s->queries, ENGRAM_CHUNK_SIZE, &chunk, err);
        size_t step = batch ? chunk.n : 1;
        for (size_t i = 0; st == ENGRAM_OK && i < chunk.n; i += step) {
            s->options.first_row = chunk.first_row + i;
            st = search_together(s, chunk.rows + i * dim, step, err);
        }
    }
    return st;
}

/* Not errors, since the method in use changes as an index grows. */
static void warn_of_idle_options(const engram_call *call, const engram_vec_info *info)
{
    if (engram_arg_count(call, "probes") && info->in_use != ENGRAM_VEC_IVF)
        engram_warn(call->observer, "--probes has no effect: the index is not using ivf");
    if (engram_arg_count(call, "ef") && info->in_use != ENGRAM_VEC_HNSW)
        engram_warn(call->observer, "--ef has no effect: the index is not using hnsw");
    if (engram_arg_count(call, "rerank-depth") && info->rerank == ENGRAM_VEC_RERANK_NONE)
        engram_warn(call->observer,
                    "--rerank-depth has no effect: the index was built without --rerank");
}

static engram_status prepare(const engram_call *call, const engram_buffer *allowed, search *s,
                             engram_error *err)
{
    engram_vec_info info = {.size = sizeof info};
    engram_status st = engram_vec_describe(s->index, &info, err);
    if (st != ENGRAM_OK) return st;
    warn_of_idle_options(call, &info);
    s->options = (engram_vec_search_options){
        .size = sizeof s->options,
        .allowed = allowed->data,
        .n_allowed = engram_n_ids(allowed),
        .n_probes = engram_arg_count(call, "probes"),
        .ef_search = engram_arg_count(call, "ef"),
        .n_rerank = engram_arg_count(call, "rerank-depth"),
        .exhaustive = engram_arg_flag(call, "exhaustive"),
    };
    /* Room is made for k results, so it must not be far more than there can be. */
    size_t k = engram_arg_count(call, "k");
    s->k = engram_min(k ? k : DEFAULT_K, engram_max(info.n_rows, 1));
    return ENGRAM_OK;
}

static json_t *json_times(engram_buffer *ms, double load, double total)
{
    double *times = ms->data;
    size_t n = ms->size / sizeof *times;
    double p50 = 0, p99 = 0;
    if (n > 0) {
        engram_sort_numbers(times, n);
        p50 = engram_percentile(times, n, 50);
        p99 = engram_percentile(times, n, 99);
    }
    return json_pack("{sf sf sf sf}", "p50", engram_tidy(p50), "p99", engram_tidy(p99), "load",
                     engram_tidy(load), "total", engram_tidy(total));
}

static engram_status run_search(const engram_call *call, engram_error *err)
{
    search s = {.ids = json_array(), .scores = json_array()};
    engram_buffer allowed = {0};
    double start = engram_now_ms();
    engram_status st = engram_index_open(call, false, &s.index, err);
    double load = engram_now_ms() - start;
    if (st == ENGRAM_OK) st = engram_arg_vectors(call, "queries", &s.queries, err);
    if (st == ENGRAM_OK) st = engram_arg_ids(call, "allow", &allowed, err);
    if (st == ENGRAM_OK) st = prepare(call, &allowed, &s, err);
    if (st == ENGRAM_OK) {
        st = search_all(call, &s, err);
        /* The copies for reranking are checked only as they are read. */
        if (st == ENGRAM_ERR_CORRUPT)
            engram_error_prefix(err, "%s", engram_arg_text(call, "index"));
    }
    if (st == ENGRAM_OK)
        st = engram_emit(call,
                         json_pack("{sO sO so}", "ids", s.ids, "scores", s.scores, "ms",
                                   json_times(&s.ms, load, engram_now_ms() - start)),
                         err);
    json_decref(s.ids);
    json_decref(s.scores);
    engram_buffer_free(&s.ms);
    engram_buffer_free(&allowed);
    engram_vectors_close(s.queries);
    engram_vec_close(s.index);
    return st;
}

const engram_op engram_op_vec_search = {
    .name = "vec search",
    .summary = "Find the vectors that are nearest to each query",
    .details =
        "QUERIES is .npy, .fvecs, or - for standard input. Prints a table of each query's row,\n"
        "counted from 0, with its ids and scores, best first. Under l2, a score is a squared\n"
        "distance. Scores are estimates, unless the index was built with --rerank float.",
    .example = "vec search vectors.index queries.npy -k 5 --json",
    .operands = {ENGRAM_INDEX_OPERAND, {"queries", ENGRAM_PARAM_TEXT, "QUERIES"}},
    .storeless = true,
    .params =
        (const engram_param[]){
            {"k", ENGRAM_PARAM_COUNT, "N", "the most results for each query (default: 10)"},
            {"batch", ENGRAM_PARAM_FLAG, NULL, "search together: the same results, sooner"},
            {"allow", ENGRAM_PARAM_TEXT, "FILE",
             "find only these ids: integers in .npy, or text with one a line"},
            {"probes", ENGRAM_PARAM_COUNT, "N",
             "ivf: the clusters to search (default: enough to keep recall)", "exhaustive"},
            {"ef", ENGRAM_PARAM_COUNT, "N", "hnsw: the breadth of the search (default: 64)",
             "exhaustive"},
            {"rerank-depth", ENGRAM_PARAM_COUNT, "N",
             "the rows to rerank (default: as many as a query needs)"},
            {"exhaustive", ENGRAM_PARAM_FLAG, NULL, "score every row, whatever the method"},
            {0},
        },
    .check = engram_check_streams,
    .run = run_search,
};
