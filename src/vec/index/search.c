#include "base/number.h"
#include "base/options.h"
#include "vec/index/answer.h"
#include "vec/index/handle.h"
#include "vec/index/pass.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    MIN_PROBES = 4, /* fewer could not show that more are needed */
    DEFAULT_BREADTH = 64,
    MAX_GROUP = 64,              /* queries in one pass */
    MIN_SHARE_BYTES = 256 << 10, /* less is read before another thread has woken */
    SCORING_COST = 16            /* of a row, in rows sifted */
};

typedef struct {
    engram_search_job request;
    engram_pool *pool;
    const float *queries;
    size_t n_queries, per_group, n_shares;
    uint64_t *ids;
    float *scores;
    size_t stride;

    atomic_flag has_failed;
    engram_error error;
} search;

typedef struct {
    const search *search;
    engram_seeker *seekers;
    engram_hunt *hunts; /* by share and query */
    size_t n;
} group;

static bool share_task(void *shared, size_t share)
{
    const group *g = shared;
    return engram_pass_run(&(engram_pass){&g->search->request, g->seekers, g->hunts + share * g->n,
                                          g->n, share, g->search->n_shares});
}

static bool start(const group *g, size_t first)
{
    const search *s = g->search;
    const engram_search_job *r = &s->request;
    for (size_t i = 0; i < g->n; i++)
        if (!engram_seeker_init(&g->seekers[i], r, s->queries + (first + i) * r->coder->dim))
            return false;
    for (size_t i = 0; i < g->n * s->n_shares; i++)
        if (!engram_hunt_init(&g->hunts[i], &r->view, &g->seekers[i % g->n].query, r->depth))
            return false;
    return true;
}

/* Pools a query's hunts. */
static engram_hunt *gather(const group *g, size_t query)
{
    engram_hunt *hunt = &g->hunts[query];
    for (size_t share = 1; share < g->search->n_shares; share++) {
        const engram_top *best = &hunt[share * g->n].best;
        for (size_t i = 0; i < best->n; i++) engram_top_offer(&hunt->best, best->matches[i]);
    }
    return hunt;
}

static bool group_task(void *shared, size_t task)
{
    search *s = shared;
    size_t first = task * s->per_group, n = engram_min(s->per_group, s->n_queries - first);
    group g = {s, calloc(n, sizeof *g.seekers), calloc(n * s->n_shares, sizeof *g.hunts), n};
    engram_error error;
    bool ran = g.seekers && g.hunts && start(&g, first) &&
               engram_pool_run(s->pool, s->n_shares, share_task, &g);
    engram_status st = ran ? ENGRAM_OK : engram_fail_nomem(&error);
    for (size_t i = 0; st == ENGRAM_OK && i < n; i++) {
        size_t at = (first + i) * s->stride;
        st = engram_answer(&g.seekers[i], &s->request, gather(&g, i), s->ids + at,
                           s->scores ? s->scores + at : NULL, &error);
    }
    if (st != ENGRAM_OK && !atomic_flag_test_and_set(&s->has_failed)) s->error = error;

    for (size_t i = 0; g.seekers && i < n; i++) engram_seeker_free(&g.seekers[i]);
    for (size_t i = 0; g.hunts && i < n * s->n_shares; i++) engram_hunt_free(&g.hunts[i]);
    free(g.seekers);
    free(g.hunts);
    return st == ENGRAM_OK;
}

/* Threads share out the queries, or if those are too few, the rows. */
static engram_status run(search *s, size_t n_threads, engram_error *err)
{
    size_t n_groups = engram_pad(engram_groups(s->n_queries, MAX_GROUP), n_threads);
    size_t most_shares = engram_pass_size(&s->request) / MIN_SHARE_BYTES;
    s->n_shares = 1;
    if (s->n_queries < n_threads && most_shares > s->n_queries) {
        s->n_shares = engram_min(n_threads, most_shares);
        n_groups = engram_groups(s->n_queries, MAX_GROUP);
    }
    s->per_group = engram_groups(s->n_queries, n_groups);
    if (engram_pool_run(s->pool, engram_groups(s->n_queries, s->per_group), group_task, s))
        return ENGRAM_OK;
    if (err) *err = s->error;
    return s->error.code;
}

/* Hides all but the allowed rows. Release the result with free(). */
static uint64_t *restrict_view(engram_view *view, const uint64_t *allowed, size_t n)
{
    size_t size = engram_bits_size(engram_rows_end(view->rows));
    uint64_t *hidden = malloc(size);
    if (!hidden) return NULL;
    view->hidden = memset(hidden, 0xFF, size);
    view->n_visible = 0;
    for (size_t i = 0; i < n; i++) {
        uint32_t row = engram_rows_find(view->rows, allowed[i]);
        if (row == ENGRAM_NO_ROW || !engram_bit(hidden, row)) continue;
        engram_bit_flip(hidden, row);
        view->n_visible++;
    }
    return hidden;
}

/* The fewer the bits, the further down the true neighbours may lie. */
static size_t choose_depth(const engram_search_job *r, uint32_t n_rerank)
{
    const size_t per_row[] = {[1] = 32, [2] = 8, [4] = 4};
    if (r->originals->kind == ENGRAM_VEC_RERANK_NONE) return engram_max(r->k, ENGRAM_MIN_DEPTH);
    if (n_rerank > 0) return engram_max(r->k, n_rerank);
    return engram_max(r->k, ENGRAM_MIN_DEPTH) * per_row[r->coder->bits];
}

/* A search must reach further for more rows, and for rows that are mostly hidden. */
static void choose_reach(engram_search_job *r, const engram_vec_search_options *o)
{
    const engram_guide *guide = r->guide;
    size_t n_lists = guide->lists.centroids.n_rows;
    double dilution = (double)engram_rows_end(r->view.rows) / (double)r->view.n_visible;
    r->exhaustive = o->exhaustive || dilution > SCORING_COST;

    if (guide->graph.n_layers > 0) {
        size_t breadth = engram_max(o->ef_search ? o->ef_search : DEFAULT_BREADTH, r->depth);
        r->breadth = (size_t)((double)breadth * dilution);
        r->exhaustive |= r->breadth > ENGRAM_MAX_BREADTH;
    } else if (o->n_probes > 0) {
        r->n_probes = engram_min(o->n_probes, n_lists);
    } else if (n_lists > 0 && !o->restricted && !r->exhaustive) {
        /* Allowed rows, often those of one topic or owner, could be in any list. */
        double more = sqrt(fmax(1, (double)r->k / ENGRAM_MIN_DEPTH) * dilution);
        size_t n_probes = (size_t)((double)guide->lists.n_probes * more);
        r->n_probes = engram_min(engram_max(n_probes, MIN_PROBES), n_lists);
        r->may_widen = true;
    }
}

static engram_status search_locked(const engram_vec *index, search *s,
                                   const engram_vec_search_options *o, engram_error *err)
{
    const engram_rows *rows = &index->contents.rows;
    for (size_t i = 0; i < s->n_queries; i++) {
        engram_status st = engram_coder_check(&index->coder, s->queries + i * index->coder.dim,
                                              "query", o->first_row + i, err);
        if (st != ENGRAM_OK) return st;
    }

    engram_search_job *r = &s->request;
    *r = (engram_search_job){&index->coder,
                             &index->contents.guide,
                             &index->originals,
                             {rows, rows->dead.data, engram_rows_live(rows), index->crew.kernels}};
    uint64_t *hidden = o->restricted ? restrict_view(&r->view, o->allowed, o->n_allowed) : NULL;
    if (o->restricted && !hidden) return engram_fail_nomem(err);

    engram_status st = ENGRAM_OK;
    r->k = engram_min(s->stride, r->view.n_visible);
    if (r->k > 0 && s->n_queries > 0) {
        r->depth = engram_min(choose_depth(r, o->n_rerank), r->view.n_visible);
        r->may_deepen = o->n_rerank == 0;
        choose_reach(r, o);
        st = run(s, index->crew.n_threads, err);
    }
    free(hidden);
    return st;
}

engram_status engram_vec_search(engram_vec *index, const float *queries, size_t n, size_t dim,
                                size_t k, const engram_vec_search_options *options, uint64_t *ids,
                                float *scores, size_t *n_found, engram_error *err)
{
    *n_found = 0;
    engram_vec_search_options o;
    engram_status st = engram_take_options(&o, sizeof o, options, err);
    if (st == ENGRAM_OK) st = engram_settings_match(&index->settings, dim, err);
    if (st != ENGRAM_OK) return st;
    if (!o.allowed && o.n_allowed > 0)
        return engram_fail(err, ENGRAM_ERR_INVALID, "the %zu allowed ids are missing", o.n_allowed);
    o.restricted |= o.allowed != NULL;

    search s = {.pool = index->crew.pool,
                .queries = queries,
                .n_queries = n,
                .stride = k,
                .has_failed = ATOMIC_FLAG_INIT};
    s.ids = ids;
    s.scores = scores;
    engram_handle_read(index);
    st = search_locked(index, &s, &o, err);
    engram_handle_unlock(index);
    if (st == ENGRAM_OK) *n_found = s.request.k;
    return st;
}
