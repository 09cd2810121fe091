#include "vec/index/seeker.h"

#include "base/number.h"

#include <stdlib.h>
#include <string.h>

/* The nearest lists are probed first, so that the rest meet a high floor. */
enum { MAX_NEAREST = 8 };

bool engram_seeker_choose_lists(engram_seeker *s, const engram_search_job *r)
{
    const engram_lists *lists = &r->guide->lists;
    size_t n = lists->centroids.n_rows, n_inner = engram_groups(r->n_probes, 2);
    if (!s->lists) {
        s->lists = malloc(n * sizeof *s->lists);
        s->reach = malloc(n);
        if (!s->lists || !s->reach ||
            !engram_lists_score(lists, &s->query, r->view.kernels, s->lists))
            return false;
    }
    engram_best_select(s->lists, n, r->n_probes);
    engram_best_select(s->lists, r->n_probes, n_inner);
    s->n_nearest = engram_best_sort(s->lists, n_inner, MAX_NEAREST);
    memset(s->reach, 0, n);
    for (size_t i = s->n_nearest; i < r->n_probes; i++)
        s->reach[s->lists[i].row] = ENGRAM_FURTHER | (i < n_inner ? 0 : ENGRAM_OUTER);
    return true;
}

static bool make_sieves(engram_seeker *s, const engram_search_job *r)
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

bool engram_seeker_init(engram_seeker *s, const engram_search_job *r, const float *vector)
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
    return r->exhaustive ||
           (make_sieves(s, r) && (r->n_probes == 0 || engram_seeker_choose_lists(s, r)));
}

void engram_seeker_free(engram_seeker *s)
{
    free(s->rotated);
    engram_query_free(&s->query);
    engram_sieve_free(&s->by_signs);
    engram_sieve_free(&s->by_lead);
    free(s->lists);
    free(s->reach);
    *s = (engram_seeker){0};
}

static size_t list_of(const engram_lists *lists, uint32_t row)
{
    size_t list = 0;
    for (size_t n = lists->centroids.n_rows; n > 1; n -= n / 2)
        if (lists->starts[list + n / 2] <= row) list += n / 2;
    return list;
}

bool engram_seeker_wants_lists(const engram_seeker *s, const engram_search_job *r,
                               engram_hunt *hunt)
{
    const engram_lists *lists = &r->guide->lists;
    if (!r->may_widen || r->n_probes == lists->centroids.n_rows) return false;
    if (hunt->best.n < r->depth) return true;
    engram_match *matches = hunt->best.matches;
    engram_best_select(matches, hunt->best.n, r->k);
    for (size_t i = 0; i < r->k; i++)
        if (matches[i].row < r->view.rows->base.n_rows &&
            s->reach[list_of(lists, matches[i].row)] & ENGRAM_OUTER)
            return true;
    return false;
}
