#include "vec/index/seeker.h"

#include "base/number.h"

#include <math.h>
#include <stdlib.h>

/* The nearest lists are probed first, so that the rest meet a high floor. */
enum { MAX_NEAREST = 8 };

static bool choose_lists(engram_seeker *s, const engram_request *r)
{
    const engram_lists *lists = &r->guide->lists;
    size_t n = lists->centroids.n_rows;
    s->lists = malloc(n * sizeof *s->lists);
    s->is_further = calloc(n, sizeof *s->is_further);
    if (!s->lists || !s->is_further ||
        !engram_lists_score(lists, &s->query, r->view.kernels, s->lists))
        return false;
    engram_best_select(s->lists, n, r->n_probes);
    s->n_nearest = engram_best_sort(s->lists, r->n_probes, MAX_NEAREST);
    for (size_t i = s->n_nearest; i < r->n_probes; i++) s->is_further[s->lists[i].row] = true;
    return true;
}

static bool make_sieves(engram_seeker *s, const engram_request *r)
{
    const engram_rows *rows = r->view.rows;
    engram_shape shape = rows->base.shape;
    if (shape.signs_in_blocks || rows->tail.n_rows > 0) {
        if (!engram_sieve_init(&s->by_signs, shape.n_bytes)) return false;
        engram_sieve_for_signs(&s->by_signs, &s->query, shape.bits);
    }
    return shape.n_lead_bytes == 0 ||
           (engram_sieve_init(&s->by_lead, shape.n_lead_bytes) &&
            engram_sieve_for_lead(&s->by_lead, &s->query, &r->guide->lead, r->view.kernels));
}

bool engram_seeker_init(engram_seeker *s, const engram_request *r, const float *vector)
{
    size_t padded = r->coder->padded;
    *s = (engram_seeker){vector, malloc(2 * padded * sizeof *s->rotated)};
    if (!s->rotated || !engram_query_init(&s->query, padded) ||
        !engram_coder_query(r->coder, vector, s->rotated, &s->terms))
        return false;

    float *spread = r->coder->spreads ? s->rotated + padded : s->rotated;
    if (r->coder->spreads) engram_coder_spread(r->coder, false, s->rotated, spread);
    float scale = engram_weigh(spread, padded, INT8_MAX, s->query.levels);
    engram_query_set(&s->query, scale, s->terms.lean);
    return r->exhaustive || (make_sieves(s, r) && (r->n_probes == 0 || choose_lists(s, r)));
}

void engram_seeker_free(engram_seeker *s)
{
    free(s->rotated);
    engram_query_free(&s->query);
    engram_sieve_free(&s->by_signs);
    engram_sieve_free(&s->by_lead);
    free(s->lists);
    free(s->is_further);
    *s = (engram_seeker){0};
}

static engram_status rerank(const engram_seeker *s, const engram_request *r, engram_hunt *hunt,
                            engram_error *err)
{
    void *original = malloc(r->originals->size);
    engram_status st = original ? ENGRAM_OK : engram_fail_nomem(err);
    for (size_t i = 0; st == ENGRAM_OK && i < hunt->best.n; i++) {
        engram_match *match = &hunt->best.matches[i];
        engram_coded row = engram_rows_get(r->view.rows, match->row, hunt->room);
        st = engram_original_read(r->originals, row.place, row.id, original, err);
        if (st == ENGRAM_OK && r->originals->kind == ENGRAM_VEC_RERANK_FLOAT)
            match->score = (float)engram_original_measure(r->coder, original, s->vector);
        else if (st == ENGRAM_OK)
            match->score =
                engram_original_dot(r->coder, original, s->rotated) + s->terms.lean * row.offset;
    }
    free(original);
    return st;
}

/* An estimate may stray outside what the metric can be. */
static float report(engram_vec_metric metric, engram_terms terms, float score)
{
    double value = terms.constant + terms.factor * score;
    if (metric == ENGRAM_VEC_L2) return value < 0 ? (float)-value : 0;
    return (float)(metric == ENGRAM_VEC_COSINE ? fmax(-1, fmin(value, 1)) : value);
}

engram_status engram_seeker_answer(const engram_seeker *s, const engram_request *r,
                                   engram_hunt *hunt, uint64_t *ids, float *scores,
                                   engram_error *err)
{
    engram_match *matches = hunt->best.matches;
    if (r->originals->kind == ENGRAM_VEC_RERANK_NONE) {
        for (size_t i = 0; i < hunt->best.n; i++)
            matches[i].score = engram_hunt_score_of(hunt, matches[i].row);
    } else {
        engram_status st = rerank(s, r, hunt, err);
        if (st != ENGRAM_OK) return st;
    }

    bool exact = r->originals->kind == ENGRAM_VEC_RERANK_FLOAT;
    engram_terms terms = exact ? (engram_terms){.factor = 1} : s->terms;
    engram_best_sort(matches, hunt->best.n, r->k);
    for (size_t i = 0; i < r->k; i++) {
        ids[i] = engram_rows_id(r->view.rows, matches[i].row);
        if (scores) scores[i] = report(r->coder->metric, terms, matches[i].score);
    }
    return ENGRAM_OK;
}
