#include "vec/index/trial.h"

#include "base/number.h"
#include "vec/best.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A query has two sets of neighbours: its nearest, and those that would be if the nearest few were
 * gone. Rows often have near copies in the index, which are easy to find; real queries do not. */
enum {
    N_QUERIES = ENGRAM_TRIAL_QUERIES,
    SET = 10,
    DEPTH = 40,
    N_NEIGHBOURS = N_QUERIES * 2 * SET,
    MAX_BYSTANDERS = 4096,
    GROUP = 64, /* queries that share a pass for their neighbours */
};

/* Of each set's neighbours, lists may lose one in so many, and a lead as many again. */
enum { LOSS = 700 };

struct engram_trial {
    engram_row_sample all;
    const uint32_t *shuffled;
    const engram_crew *crew;
    engram_query queries[N_QUERIES];
    float floors[N_QUERIES][2]; /* each set's worst score */

    uint32_t chosen[N_NEIGHBOURS + MAX_BYSTANDERS]; /* by query and set; then the bystanders */
    size_t n_chosen;
    bool probed[N_QUERIES][MAX_BYSTANDERS];
    float needs[2][N_QUERIES * SET]; /* what it takes to find each neighbour */
    engram_match found[N_NEIGHBOURS + MAX_BYSTANDERS];
};

static bool pose(engram_trial *t, size_t first, engram_matrix *matrix)
{
    size_t dim = matrix->dim;
    engram_row_sample queries = {t->all.rows, t->shuffled + first, GROUP};
    uint8_t *room = engram_rows_room(t->all.rows);
    float *values = malloc(dim * sizeof *values);
    bool ok = room && values;
    for (size_t i = 0; ok && i < GROUP; i++) {
        engram_query *query = &t->queries[first + i];
        ok = engram_query_init(query, dim);
        if (!ok) break;
        float scale = engram_sample_expand(queries, i, t->crew->kernels, room, query->levels).scale;
        for (size_t d = 0; d < dim; d++) values[d] = scale * (float)query->levels[d];
        engram_matrix_set(matrix, i, values);
        engram_matrix_get(matrix, i, query->levels);
        engram_query_set(query, matrix->scales[i], 1);
    }
    free(values);
    free(room);
    return ok;
}

typedef struct {
    engram_row_sample all;
    const uint32_t *own_rows;
    engram_top tops[GROUP];
    engram_match matches[GROUP][DEPTH];
} census;

static void count(void *shared, size_t i, const float *products)
{
    census *c = shared;
    float offset = engram_rows_float(c->all.rows, ENGRAM_OFFSETS, c->all.chosen[i]);
    for (size_t q = 0; q < GROUP; q++) {
        engram_match match = {products[q] + offset, c->all.chosen[i]};
        if (!(match.score < c->tops[q].floor) && match.row != c->own_rows[q])
            engram_top_offer(&c->tops[q], match);
    }
}

static bool find_neighbours_task(void *shared, size_t task)
{
    engram_trial *t = shared;
    size_t first = task * GROUP;
    census c = {t->all, t->shuffled + first};
    for (size_t q = 0; q < GROUP; q++) c.tops[q] = engram_top_start(c.matches[q], DEPTH);
    engram_matrix matrix;
    bool ok = engram_matrix_init(&matrix, GROUP, t->all.rows->base.shape.n_bytes * 8) &&
              pose(t, first, &matrix) &&
              engram_matrix_sweep(&matrix, t->all, &(engram_crew){t->crew->kernels}, count, &c);
    engram_matrix_free(&matrix);

    for (size_t q = 0; ok && q < GROUP; q++) {
        engram_best_sort(c.matches[q], DEPTH, DEPTH);
        for (size_t set = 0; set < 2; set++) {
            const engram_match *matches = c.matches[q] + set * (DEPTH - SET);
            t->floors[first + q][set] = matches[SET - 1].score;
            for (size_t i = 0; i < SET; i++)
                t->chosen[((first + q) * 2 + set) * SET + i] = matches[i].row;
        }
    }
    return ok;
}

engram_trial *engram_trial_new(engram_row_sample all, const uint32_t *shuffled,
                               const engram_crew *crew)
{
    engram_trial *t = calloc(1, sizeof *t);
    if (!t) return NULL;
    t->all = all;
    t->shuffled = shuffled;
    t->crew = crew;
    size_t n_bystanders = engram_min(all.n - N_QUERIES, MAX_BYSTANDERS);
    t->n_chosen = N_NEIGHBOURS + n_bystanders;
    memcpy(t->chosen + N_NEIGHBOURS, shuffled + all.n - n_bystanders,
           n_bystanders * sizeof *shuffled);
    if (engram_pool_run(crew->pool, N_QUERIES / GROUP, find_neighbours_task, t)) return t;
    engram_trial_free(t);
    return NULL;
}

void engram_trial_free(engram_trial *t)
{
    for (size_t q = 0; t && q < N_QUERIES; q++) engram_query_free(&t->queries[q]);
    free(t);
}

static float *need_of(engram_trial *t, size_t neighbour)
{
    return &t->needs[neighbour / SET % 2][neighbour / SET / 2 * SET + neighbour % SET];
}

/* The least that meets all but a few of either set's needs, and is not negative. */
static float enough(engram_trial *t)
{
    enum { N = N_QUERIES * SET, N_LOST = N / LOSS };
    float least = 0;
    for (size_t set = 0; set < 2; set++) {
        for (uint32_t i = 0; i < N; i++) t->found[i] = (engram_match){t->needs[set][i], i};
        engram_best_select(t->found, N, N_LOST + 1);
        least = fmaxf(least, t->found[N_LOST].score);
    }
    return least;
}

static double share_of(const engram_trial *t, size_t n_pairs)
{
    return (double)n_pairs / (double)(t->n_chosen - N_NEIGHBOURS) / N_QUERIES;
}

/* ranks[list] is the number of probes that a query needs to reach it. */
static bool rank_lists(const engram_trial *t, const engram_lists *lists, size_t q, uint32_t *ranks)
{
    size_t n = lists->centroids.n_rows;
    engram_match *scores = malloc(n * sizeof *scores);
    bool ok = scores && engram_lists_score(lists, &t->queries[q], t->crew->kernels, scores);
    if (ok) engram_best_sort(scores, n, n);
    for (uint32_t i = 0; ok && i < n; i++) ranks[scores[i].row] = i + 1;
    free(scores);
    return ok;
}

bool engram_trial_lists(engram_trial *t, engram_lists *lists, double *share)
{
    uint32_t *ranks = malloc(lists->centroids.n_rows * sizeof *ranks);
    uint32_t *assigned = malloc(t->n_chosen * sizeof *assigned);
    engram_row_sample chosen = {t->all.rows, t->chosen, t->n_chosen};
    bool ok = ranks && assigned && engram_lists_assign(lists, chosen, t->crew, assigned);
    for (size_t q = 0; ok && q < N_QUERIES; q++) {
        ok = rank_lists(t, lists, q, ranks);
        for (size_t i = q * 2 * SET; ok && i < (q + 1) * 2 * SET; i++)
            *need_of(t, i) = (float)ranks[assigned[i]];
    }
    lists->n_probes = ok ? (size_t)enough(t) : 0;

    size_t n_probed = 0;
    for (size_t q = 0; ok && q < N_QUERIES; q++) {
        ok = rank_lists(t, lists, q, ranks);
        for (size_t i = 0; ok && i < t->n_chosen - N_NEIGHBOURS; i++) {
            t->probed[q][i] = ranks[assigned[N_NEIGHBOURS + i]] <= lists->n_probes;
            n_probed += t->probed[q][i];
        }
    }
    *share = share_of(t, n_probed);
    free(ranks);
    free(assigned);
    return ok;
}

/* The chosen rows, ready to be sifted. */
typedef struct {
    engram_table table;
    engram_sieve sieve;
    engram_lead *lead;
} sifting;

static bool prepare(const engram_trial *t, sifting *s)
{
    size_t n_lead_bytes = s->lead ? s->lead->projection.n_rows / 8 : 0;
    s->table.shape = engram_shape_with(t->all.rows->base.shape, !s->lead, n_lead_bytes);
    if (!engram_rows_copy(t->all.rows, t->chosen, t->n_chosen, &s->table) ||
        !engram_sieve_init(&s->sieve, s->table.shape.n_bytes))
        return false;
    if (!s->lead) return true;

    uint32_t *every = malloc(t->n_chosen * sizeof *every);
    for (uint32_t i = 0; every && i < t->n_chosen; i++) every[i] = i;
    bool ok = every && engram_lead_encode(s->lead, &s->table, every, t->n_chosen, t->crew);
    free(every);
    return ok;
}

static void release(sifting *s)
{
    engram_table_free(&s->table);
    engram_sieve_free(&s->sieve);
}

/* Leaves in t->found the chosen rows in [first, end) that pass for a query. */
static bool sift(engram_trial *t, sifting *s, size_t q, size_t first, size_t end, float floor,
                 size_t *n_found)
{
    if (!s->lead)
        engram_sieve_for_signs(&s->sieve, &t->queries[q], s->table.shape.bits);
    else if (!engram_sieve_for_lead(&s->sieve, &t->queries[q], s->lead, t->crew->kernels))
        return false;
    engram_plane plane = engram_table_plane(&s->table);
    size_t n =
        t->crew->kernels->sift(&plane, first / ENGRAM_VEC_BLOCK,
                               engram_groups(end, ENGRAM_VEC_BLOCK), &s->sieve, floor, t->found);
    *n_found = 0;
    for (size_t i = 0; i < n; i++)
        if (t->found[i].row >= first && t->found[i].row < end) t->found[(*n_found)++] = t->found[i];
    return true;
}

static bool measure_margin(engram_trial *t, sifting *s)
{
    const float *scales = engram_table_floats(&s->table, ENGRAM_SCALES);
    s->lead->margin = 0;
    memset(t->needs, 0, sizeof t->needs);
    for (size_t q = 0, n; q < N_QUERIES; q++) {
        if (!sift(t, s, q, q * 2 * SET, (q + 1) * 2 * SET, -INFINITY, &n)) return false;
        for (const engram_match *m = t->found; m < t->found + n; m++) {
            float need = (t->floors[q][m->row / SET % 2] - m->score) /
                         (t->queries[q].length * scales[m->row]);
            *need_of(t, m->row) = isfinite(need) ? need : 0;
        }
    }
    s->lead->margin = enough(t);
    return true;
}

static bool measure_yield(engram_trial *t, sifting *s, engram_yield *yield)
{
    size_t n_passed = 0, n_probed = 0;
    for (size_t q = 0, n; q < N_QUERIES; q++) {
        if (!sift(t, s, q, N_NEIGHBOURS, t->n_chosen, t->floors[q][0], &n)) return false;
        n_passed += n;
        for (size_t i = 0; i < n; i++) n_probed += t->probed[q][t->found[i].row - N_NEIGHBOURS];
    }
    *yield = (engram_yield){share_of(t, n_passed), share_of(t, n_probed)};
    return true;
}

static bool tune(engram_trial *t, sifting *s, engram_yield *least)
{
    const float gains[] = {1, 1.15F, 1.3F};
    engram_lead best = *s->lead;
    least->passed = INFINITY;
    for (size_t i = 0; i < ENGRAM_COUNT(gains); i++) {
        engram_yield yield;
        s->lead->gain = gains[i];
        if (!measure_margin(t, s) || !measure_yield(t, s, &yield)) return false;
        if (yield.passed >= least->passed) continue;
        *least = yield;
        best = *s->lead;
    }
    *s->lead = best;
    return true;
}

bool engram_trial_sieve(engram_trial *t, engram_lead *lead, engram_yield *yield)
{
    sifting s = {.lead = lead};
    bool ok = prepare(t, &s) && (lead ? tune : measure_yield)(t, &s, yield);
    release(&s);
    return ok;
}

bool engram_trial_margin(engram_trial *t, engram_lead *lead)
{
    sifting s = {.lead = lead};
    bool ok = prepare(t, &s) && measure_margin(t, &s);
    release(&s);
    return ok;
}
