#include "ops/eval_run.h"

#include "eval/qrels.h"
#include "ops/tuning.h"

#include <stdio.h>
#include <string.h>

/* Hits are passages, and a long document can fill any number of places. */
enum { FIRST_K = 4 * ENGRAM_DEPTH, DEEPER = 4 };

/* A document ranks where its best passage does. Returns how many there are, up to the depth. */
static size_t grade_hits(const engram_result *result, const json_t *judged,
                         double found[ENGRAM_DEPTH])
{
    const char *ids[ENGRAM_DEPTH];
    size_t n = 0;
    for (size_t i = 0; i < result->n_hits && n < ENGRAM_DEPTH; i++) {
        const char *id = result->hits[i]->id;
        bool again = false;
        for (size_t j = 0; j < n; j++) again |= strcmp(ids[j], id) == 0;
        if (again) continue;
        found[n] = engram_judgement_grade(json_object_get(judged, id));
        ids[n++] = id;
    }
    return n;
}

/* The time is the first search's, so that it does not depend on the documents' lengths. */
static engram_status search_deep(const engram_call *call, const json_t *query, engram_signal by,
                                 double found[ENGRAM_DEPTH], engram_outcome *outcome,
                                 engram_error *err)
{
    const char *text = json_string_value(json_object_get(query, "text"));
    engram_buffer where = {0};
    engram_put_strings(&where, json_object_get(query, "where"));
    engram_search_options options = {.size = sizeof options,
                                     .where = where.data,
                                     .n_where = engram_n_strings(&where),
                                     .k = FIRST_K,
                                     .by = by};
    engram_take_tuning(call, &options);
    engram_status st = engram_buffer_status(&where, err);
    for (bool more = st == ENGRAM_OK; more; options.k *= DEEPER) {
        engram_result *result = NULL;
        st = engram_search(call->memory, text, &options, &result, err);
        if (st != ENGRAM_OK) break;
        if (options.k == FIRST_K) {
            outcome->confidence = result->confidence;
            outcome->ms = result->search_ms;
            outcome->searched = result->by_words || result->n_hits > 0;
        }
        more = grade_hits(result, json_object_get(query, "judged"), found) < ENGRAM_DEPTH &&
               result->n_hits == options.k && options.k <= UINT32_MAX / DEEPER;
        engram_result_free(result);
    }
    engram_buffer_free(&where);
    return st;
}

static engram_status run_query(const engram_call *call, const engram_eval_set *set, size_t i,
                               engram_signal by, engram_outcome *outcome, engram_error *err)
{
    const json_t *query = json_array_get(set->queries, i);
    json_t *judged = json_object_get(query, "judged");
    engram_buffer grades = {0};
    for (void *at = json_object_iter(judged); at; at = json_object_iter_next(judged, at)) {
        double grade = engram_judgement_grade(json_object_iter_value(at));
        engram_buffer_put(&grades, &grade, sizeof grade);
    }
    double found[ENGRAM_DEPTH] = {0};
    engram_status st = engram_buffer_status(&grades, err);
    if (st == ENGRAM_OK) st = search_deep(call, query, by, found, outcome, err);
    if (st == ENGRAM_OK)
        outcome->quality = engram_quality_of(found, grades.data, json_object_size(judged));
    if (st == ENGRAM_ERR_INVALID || st == ENGRAM_ERR_LIMIT) engram_eval_set_blame(set, query, err);
    engram_buffer_free(&grades);
    return st;
}

engram_status engram_eval_run(const engram_call *call, const engram_eval_set *set, engram_signal by,
                              const char *name, engram_outcome *outcomes, engram_error *err)
{
    char activity[64];
    snprintf(activity, sizeof activity, "searching by %s", name);
    size_t n = json_array_size(set->queries);
    /* The first search also loads the search keys, so it is run twice. */
    engram_status st = run_query(call, set, 0, by, outcomes, err);
    for (size_t i = 0; st == ENGRAM_OK && i < n; i++) {
        engram_progress(call->observer, activity, "queries", i, n);
        st = run_query(call, set, i, by, &outcomes[i], err);
    }
    if (st == ENGRAM_OK) engram_progress(call->observer, activity, "queries", n, n);
    return st;
}
