#include "vec/index/hunt.h"

#include "base/number.h"

#include <math.h>
#include <stdlib.h>

enum {
    MAX_WAITING = 4096,
    MIN_DUE = 128,
    AHEAD = 4 /* rows being fetched while one is scored */
};

bool engram_hunt_init(engram_hunt *hunt, const engram_view *view, const engram_query *query,
                      size_t k)
{
    size_t capacity = MAX_WAITING + ENGRAM_HUNT_TILE + 2 * ENGRAM_VEC_BLOCK;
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

/* Scores the most promising, in growing rounds, until no more than n_left wait. */
static void settle(engram_hunt *hunt, size_t n_left)
{
    size_t round = hunt->best.k;
    do {
        size_t n = engram_min(round, hunt->n_waiting);
        if (n < hunt->n_waiting) engram_best_select(hunt->waiting, hunt->n_waiting, n);
        score_first(hunt, n);
        round *= 4;
    } while (hunt->n_waiting > n_left);
    hunt->n_due = engram_min(2 * hunt->n_waiting + MIN_DUE, MAX_WAITING);
}

void engram_hunt_sift(engram_hunt *hunt, const engram_sieve *sieve, size_t first, size_t end)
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
