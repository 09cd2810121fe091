#include "vec/index/answer.h"

#include "base/number.h"
#include "vec/index/pass.h"

#include <math.h>
#include <stdlib.h>

enum { GROWTH = 4, MAX_DEPTH = ENGRAM_MAX_BREADTH };

static engram_status rescore(const engram_seeker *s, const engram_search_job *r, engram_coded row,
                             void *original, float *score, engram_error *err)
{
    engram_status st = engram_original_read(r->originals, row.place, row.id, original, err);
    if (st == ENGRAM_OK && r->originals->kind == ENGRAM_VEC_RERANK_FLOAT)
        *score = (float)engram_original_measure(r->coder, original, s->vector);
    else if (st == ENGRAM_OK)
        *score = engram_original_dot(r->coder, original, s->rotated) + s->terms.lean * row.offset;
    return st;
}

/* Leaves the rows in the order that their codes put them in. */
static engram_status rerank(const engram_seeker *s, const engram_search_job *r, engram_hunt *hunt,
                            engram_error *err)
{
    void *original = malloc(r->originals->size);
    engram_status st = original ? ENGRAM_OK : engram_fail_nomem(err);
    engram_match *matches = hunt->best.matches;
    engram_best_sort(matches, hunt->best.n, hunt->best.n);
    for (size_t i = 0; st == ENGRAM_OK && i < hunt->best.n; i++)
        st = rescore(s, r, engram_rows_get(r->view.rows, matches[i].row, hunt->room), original,
                     &matches[i].score, err);
    free(original);
    return st;
}

/* Whether one of the best came from the latter half of those reranked, as within a tight cluster,
 * which codes can hardly put in order. */
static bool is_shallow(const engram_top *reranked, size_t k)
{
    size_t n_early = reranked->n - reranked->n / 2, n_better = 0;
    float late = -INFINITY;
    for (size_t i = n_early; i < reranked->n; i++) late = fmaxf(late, reranked->matches[i].score);
    for (size_t i = 0; i < n_early; i++) n_better += reranked->matches[i].score >= late;
    return n_better < engram_max(k, ENGRAM_MIN_DEPTH);
}

static bool search_again(engram_seeker *s, const engram_search_job *r, engram_hunt *hunt)
{
    const engram_view *view = hunt->view;
    engram_hunt_free(hunt);
    return engram_hunt_init(hunt, view, &s->query, r->depth) &&
           (r->n_probes == 0 || engram_seeker_choose_lists(s, r)) &&
           engram_pass_run(&(engram_pass){r, s, hunt, 1, 0, 1});
}

/* Each widens a request, and tells whether it did. */

static bool widen(engram_search_job *r, const engram_seeker *s, engram_hunt *hunt)
{
    if (engram_seeker_wants_lists(s, r, hunt))
        r->n_probes = engram_min(r->n_probes * GROWTH, r->guide->lists.centroids.n_rows);
    else if (hunt->best.n < r->k)
        r->exhaustive = true;
    else
        return false;
    return true;
}

static bool deepen(engram_search_job *r, const engram_hunt *hunt)
{
    size_t most = engram_min(r->view.n_visible, MAX_DEPTH);
    if (!r->may_deepen || r->depth >= most || !is_shallow(&hunt->best, r->k)) return false;
    r->depth = engram_min(r->depth * GROWTH, most);
    if (r->breadth > 0) r->breadth = engram_max(r->breadth, r->depth);
    return true;
}

/* An estimate may stray outside what the metric can be. */
static float report(engram_vec_metric metric, engram_terms terms, float score)
{
    double value = terms.constant + terms.factor * score;
    if (metric == ENGRAM_VEC_L2) return value < 0 ? (float)-value : 0;
    return (float)(metric == ENGRAM_VEC_COSINE ? fmax(-1, fmin(value, 1)) : value);
}

engram_status engram_answer(engram_seeker *s, const engram_search_job *request, engram_hunt *hunt,
                            uint64_t *ids, float *scores, engram_error *err)
{
    engram_search_job r = *request;
    engram_vec_rerank kind = r.originals->kind;
    for (;;) {
        if (!widen(&r, s, hunt)) {
            if (kind == ENGRAM_VEC_RERANK_NONE) break;
            engram_status st = rerank(s, &r, hunt, err);
            if (st != ENGRAM_OK) return st;
            if (!deepen(&r, hunt)) break;
        }
        if (!search_again(s, &r, hunt)) return engram_fail_nomem(err);
    }

    engram_match *matches = hunt->best.matches;
    for (size_t i = 0; kind == ENGRAM_VEC_RERANK_NONE && i < hunt->best.n; i++)
        matches[i].score = engram_hunt_score_of(hunt, matches[i].row);
    engram_best_sort(matches, hunt->best.n, r.k);
    engram_terms terms = kind == ENGRAM_VEC_RERANK_FLOAT ? (engram_terms){.factor = 1} : s->terms;
    for (size_t i = 0; i < r.k; i++) {
        ids[i] = engram_rows_id(r.view.rows, matches[i].row);
        if (scores) scores[i] = report(r.coder->metric, terms, matches[i].score);
    }
    return ENGRAM_OK;
}
