#include "vec/index/hunt.h"

#include "base/number.h"

#include <math.h>
#include <stdlib.h>

enum {
    MAX_WAITING = 4096,
    MIN_DUE = 128,
    FIRST_STEP = 256,
    MAX_STEP = 2048,
    AHEAD = 4, /* rows being fetched while one is scored */
    SIGNS_AHEAD = 8
};

bool engram_hunt_init(engram_hunt *hunt, const engram_view *view, const engram_query *query,
                      size_t k)
{
    size_t capacity = MAX_WAITING + MAX_STEP + 2 * ENGRAM_VEC_BLOCK;
    engram_match *matches = malloc((k + capacity) * sizeof *matches);
    *hunt = (engram_hunt){
        .view = view,
        .query = query,
        .best = engram_top_start(matches, k),
        .waiting = matches ? matches + k : NULL,
        .n_due = MIN_DUE,
        .room = engram_rows_room(view->rows),
    };
    return matches && hunt->room;
}

void engram_hunt_free(engram_hunt *hunt)
{
    free(hunt->best.matches);
    free(hunt->room);
    *hunt = (engram_hunt){0};
}

float engram_hunt_score_of(const engram_hunt *hunt, size_t row)
{
    const engram_table *table = engram_rows_locate(hunt->view->rows, &row);
    return engram_table_score(table, row, hunt->query, hunt->view->kernels, hunt->room);
}

static void prefetch(const engram_hunt *hunt, size_t row)
{
    const engram_table *table = engram_rows_locate(hunt->view->rows, &row);
    engram_table_prefetch(table, row);
}

/* Scores the first n that wait, and lets go of them and of all that no longer have a chance. */
static void score_first(engram_hunt *hunt, size_t n)
{
    engram_match *waiting = hunt->waiting;
    for (size_t i = 0, fetched = 0; i < n; i++) {
        for (; fetched < n && fetched <= i + AHEAD; fetched++)
            if (waiting[fetched].score >= hunt->best.floor) prefetch(hunt, waiting[fetched].row);
        if (waiting[i].score < hunt->best.floor) continue;
        float score = engram_hunt_score_of(hunt, waiting[i].row);
        if (score < waiting[i].score) waiting[i].score = score;
        engram_top_offer(&hunt->best, waiting[i]);
    }
    size_t kept = 0;
    for (size_t i = n; i < hunt->n_waiting; i++) {
        waiting[kept] = waiting[i];
        kept += waiting[kept].score >= hunt->best.floor;
    }
    hunt->n_waiting = kept;
}

/* Lowers the bounds of the first n that a lead let through to what their signs allow. Those are a
 * part of a row's bytes, and rule out most. */
static void tighten_first(engram_hunt *hunt, size_t n)
{
    const engram_table *base = &hunt->view->rows->base;
    if (!engram_signs_come_second(base->shape)) return;
    engram_allowance allowance = engram_query_allowance(hunt->query, base->shape.bits);
    for (size_t i = 0, fetched = 0; i < n; i++) {
        for (; fetched < n && fetched <= i + SIGNS_AHEAD; fetched++)
            if (hunt->waiting[fetched].row < base->n_rows)
                engram_table_prefetch_signs(base, hunt->waiting[fetched].row);
        engram_match *match = &hunt->waiting[i];
        if (match->row >= base->n_rows) continue;
        float bound =
            engram_table_bound(base, match->row, hunt->query, allowance, hunt->view->kernels);
        if (bound < match->score) match->score = bound;
    }
}

static void score_best(engram_hunt *hunt, size_t n)
{
    n = engram_min(n, hunt->n_waiting);
    if (n < hunt->n_waiting) engram_best_select(hunt->waiting, hunt->n_waiting, n);
    tighten_first(hunt, n);
    score_first(hunt, n);
}

/* Scores the most promising, and if more than n_left still wait, the rest. */
static void settle(engram_hunt *hunt, size_t n_left)
{
    score_best(hunt, hunt->best.k);
    if (hunt->n_waiting > n_left) score_best(hunt, 4 * hunt->best.k);
    if (hunt->n_waiting > n_left) score_best(hunt, hunt->n_waiting);
    hunt->n_due = engram_min(2 * hunt->n_waiting + MIN_DUE, MAX_WAITING);
}

static void sift_step(engram_hunt *hunt, const engram_sieve *sieve, size_t first, size_t end)
{
    const engram_view *view = hunt->view;
    size_t start = first;
    engram_plane plane = engram_table_plane(engram_rows_locate(view->rows, &start));
    uint32_t shift = (uint32_t)(first - start);

    /* A row that ties with the worst of the best may yet displace it. */
    engram_match *found = hunt->waiting + hunt->n_waiting;
    size_t n = view->kernels->sift(&plane, start / ENGRAM_VEC_BLOCK,
                                   engram_groups(end - shift, ENGRAM_VEC_BLOCK), sieve,
                                   nextafterf(hunt->best.floor, -INFINITY), found);
    for (size_t i = 0; i < n; i++) {
        uint32_t row = found[i].row + shift;
        if (row >= first && row < end && !engram_bit(view->hidden, row))
            hunt->waiting[hunt->n_waiting++] = (engram_match){found[i].score, row};
    }
    if (hunt->n_waiting >= hunt->n_due) settle(hunt, MAX_WAITING / 2);
}

/* Steps start short, since a step's rows all meet the floor that it began with. */
void engram_hunt_sift(engram_hunt *hunt, const engram_sieve *sieve, size_t first, size_t end)
{
    for (size_t step; first < end; first += step, hunt->n_sifted += step) {
        step = engram_min(engram_pad(hunt->n_sifted + FIRST_STEP, MIN_DUE), MAX_STEP);
        step = engram_min(step, end - first);
        sift_step(hunt, sieve, first, first + step);
    }
}

void engram_hunt_score(engram_hunt *hunt, size_t first, size_t end)
{
    for (size_t row = first; row < end; row++) {
        if (hunt->view->hidden[row / 64] == UINT64_MAX) row |= 63;
        if (engram_bit(hunt->view->hidden, row)) continue;
        hunt->waiting[hunt->n_waiting++] = (engram_match){INFINITY, (uint32_t)row};
        if (hunt->n_waiting >= MAX_WAITING) score_first(hunt, hunt->n_waiting);
    }
    score_first(hunt, hunt->n_waiting);
}

void engram_hunt_finish(engram_hunt *hunt)
{
    settle(hunt, 0);
}
