#include "vec/index/contents.h"

#include "base/number.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_TAIL = 16, /* a merge is due when the base is less than so many times the tail, */
    MAX_DEAD = 4,  /* or the live rows less than so many times the dead */
    HOLE = 8       /* a graph takes new rows well, but each removal counts as so many changes */
};

engram_shape engram_contents_shape(const engram_settings *settings)
{
    return (engram_shape){
        .n_bytes = engram_pad(settings->dim, ENGRAM_VEC_PADDING) / 8,
        .bits = settings->bits,
        .has_places = settings->rerank != ENGRAM_VEC_RERANK_NONE,
        .signs_in_blocks = true,
    };
}

void engram_contents_free(engram_contents *contents)
{
    engram_rows_free(&contents->rows);
    engram_guide_free(&contents->guide);
    engram_file_unmap(&contents->mapping);
}

static uint64_t count_changes(const engram_contents *c, const engram_settings *settings)
{
    if (settings->method == ENGRAM_VEC_HNSW) return c->n_changes + HOLE * c->rows.n_dead;
    return c->n_changes + c->rows.tail.n_rows + c->rows.n_dead;
}

static bool can_be_guided(const engram_contents *c, const engram_settings *settings)
{
    return engram_rows_live(&c->rows) >= engram_guide_min_rows(settings->method);
}

static bool needs_fitting(const engram_contents *c, const engram_settings *settings)
{
    return can_be_guided(c, settings) && count_changes(c, settings) >= c->n_fitted;
}

bool engram_contents_are_stale(const engram_contents *c, const engram_settings *settings)
{
    /* Without a guide, the tail is searched as quickly as the base. */
    bool guided = engram_guide_method(&c->guide) != ENGRAM_VEC_SCAN;
    return needs_fitting(c, settings) || c->rows.n_dead * MAX_DEAD > engram_rows_live(&c->rows) ||
           (guided && c->rows.tail.n_rows * MAX_TAIL > c->rows.base.n_rows);
}

bool engram_contents_are_tidy(const engram_contents *c, const engram_settings *settings)
{
    return c->rows.n_dead == 0 && (c->rows.base.n_rows == 0 || c->rows.tail.n_rows == 0) &&
           !needs_fitting(c, settings);
}

typedef struct {
    const engram_contents *from;
    const engram_crew *crew;
    engram_guide *guide;
    engram_table base;
    uint32_t *order; /* the old number of each new row */
    size_t n;
    size_t n_known; /* old rows below this keep their lists, leads and links */
} merge;

static void list_live_rows(merge *m)
{
    const engram_rows *rows = &m->from->rows;
    for (uint32_t row = 0; row < engram_rows_end(rows); row++)
        if (!engram_bit(rows->dead.data, row)) m->order[m->n++] = row;
}

static bool keep_guide(merge *m, engram_row_sample all)
{
    size_t n_new = 0;
    m->n_known = m->from->rows.base.n_rows;
    while (n_new < m->n && m->order[m->n - 1 - n_new] >= m->n_known) n_new++;
    return engram_guide_extend(m->guide, &m->from->guide, all, n_new, m->crew);
}

static bool assign_lists(const merge *m, uint32_t *assigned)
{
    size_t i = 0;
    for (uint32_t list = 0; i < m->n && m->order[i] < m->n_known; i++) {
        while (m->order[i] >= m->from->guide.lists.starts[list + 1]) list++;
        assigned[i] = list;
    }
    engram_row_sample rest = {&m->from->rows, m->order + i, m->n - i};
    return engram_lists_assign(&m->guide->lists, rest, m->crew, assigned + i);
}

static bool sort_into_lists(merge *m)
{
    uint32_t *starts = m->guide->lists.starts;
    uint32_t *assigned = calloc(m->n + 1, sizeof *assigned),
             *sorted = calloc(m->n + 1, sizeof *sorted);
    bool ok = assigned && sorted && assign_lists(m, assigned);
    if (ok) {
        for (size_t i = 0; i < m->n; i++) starts[assigned[i]]++;
        for (size_t i = 0; i < m->guide->lists.centroids.n_rows; i++) starts[i + 1] += starts[i];
        for (size_t i = m->n; i-- > 0;) sorted[--starts[assigned[i]]] = m->order[i];
        memcpy(m->order, sorted, m->n * sizeof *sorted);
    }
    free(assigned);
    free(sorted);
    return ok;
}

static bool fill_leads(merge *m)
{
    const engram_table *old = &m->from->rows.base;
    uint32_t *missing = malloc(m->n * sizeof *missing);
    if (!missing) return false;
    size_t n_missing = 0;
    for (uint32_t row = 0; row < m->n; row++) {
        if (m->order[row] >= m->n_known) {
            missing[n_missing++] = row;
            continue;
        }
        uint8_t lead[ENGRAM_MAX_COMPONENTS / 8];
        engram_table_gather(old, m->order[row], lead);
        engram_table_scatter(&m->base, row, lead);
        engram_table_floats(&m->base, ENGRAM_LEAD_SCALES)[row] =
            engram_table_floats(old, ENGRAM_LEAD_SCALES)[m->order[row]];
    }
    bool ok = engram_lead_encode(&m->guide->lead, &m->base, missing, n_missing, m->crew);
    free(missing);
    return ok;
}

static bool make_base(merge *m, const engram_settings *settings)
{
    const engram_contents *from = m->from;
    engram_guide *guide = m->guide;
    bool guided = can_be_guided(from, settings), refit = needs_fitting(from, settings);
    bool has_graph = guided && settings->method == ENGRAM_VEC_HNSW;
    list_live_rows(m);

    engram_row_sample all = {&from->rows, m->order, m->n};
    if (has_graph && !engram_graph_order(&from->rows, m->order, m->n)) return false;
    if (guided && !has_graph &&
        !(refit ? engram_guide_fit(guide, settings, all, m->crew) : keep_guide(m, all)))
        return false;
    if (guide->lists.centroids.n_rows > 0 && !sort_into_lists(m)) return false;

    m->base.shape = engram_guide_shape(guide, from->rows.base.shape, has_graph);
    if (!engram_rows_copy(&from->rows, m->order, m->n, &m->base)) return false;
    engram_heritage old = {refit ? NULL : &from->guide.graph, &from->rows.base, m->order};
    if (has_graph)
        return engram_graph_build(&guide->graph, &m->base, settings->n_links, settings->ef_build,
                                  old, m->crew);
    return m->base.shape.n_lead_bytes == 0 || fill_leads(m);
}

engram_status engram_contents_merge(const engram_contents *from, const engram_settings *settings,
                                    const engram_crew *crew, engram_contents *out,
                                    engram_error *err)
{
    *out = (engram_contents){0};
    uint32_t *order = calloc(engram_rows_live(&from->rows) + 1, sizeof *order);
    merge m = {from, crew, &out->guide, .order = order};
    bool made = order && make_base(&m, settings);
    free(order);
    if (!made) engram_table_free(&m.base);
    engram_status st = made ? engram_rows_init(&out->rows, m.base, err) : engram_fail_nomem(err);
    if (st != ENGRAM_OK) engram_contents_free(out);

    bool refit = needs_fitting(from, settings);
    if (can_be_guided(from, settings)) {
        out->n_fitted = refit || settings->method == ENGRAM_VEC_HNSW ? m.n : from->n_fitted;
        out->n_changes = refit ? 0 : count_changes(from, settings);
    }
    return st;
}
