/* Rows are linked in batches. Each first finds its neighbours in the graph as it stood, and then
 * they link back, in order. So threads need no locks, and do not change the outcome. */
#include "vec/index/graph.h"

#include "base/half.h"
#include "base/number.h"
#include "vec/best.h"
#include "vec/index/checksum.h"
#include "vec/index/settings.h"

#include <stdlib.h>
#include <string.h>

/* The rows of a batch cannot find each other, so it is a small part of those linked before it. */
enum { BATCH_SHARE = 16, MAX_BATCH = 256 };

static uint64_t hash(engram_coded row, engram_shape shape)
{
    uint64_t seed = engram_float_bits(row.scale) | (uint64_t)engram_float_bits(row.offset) << 32;
    return engram_checksum(row.code.sizes, (shape.bits - 1) * shape.n_bytes,
                           engram_checksum(row.code.signs, shape.n_bytes, seed));
}

typedef struct {
    uint64_t hash;
    uint32_t row;
} ranked;

static int compare_ranked(const void *a, const void *b)
{
    const ranked *x = a, *y = b;
    if (x->hash != y->hash) return x->hash < y->hash ? -1 : 1;
    return (x->row > y->row) - (x->row < y->row);
}

bool engram_graph_order(const engram_rows *rows, uint32_t *order, size_t n)
{
    ranked *all = malloc(n * sizeof *all);
    uint8_t *room = engram_rows_room(rows);
    bool ok = all && room;
    for (size_t i = 0; ok && i < n; i++)
        all[i] = (ranked){hash(engram_rows_get(rows, order[i], room), rows->base.shape), order[i]};
    if (ok) qsort(all, n, sizeof *all, compare_ranked);
    for (size_t i = 0; ok && i < n; i++) order[i] = all[i].row;
    free(room);
    free(all);
    return ok;
}

static bool lay_out(engram_graph *graph, const engram_table *table, size_t n_links)
{
    *graph = (engram_graph){.n_links = n_links};
    uint64_t limit = UINT64_MAX;
    for (size_t n = table->n_rows; n > 0 && graph->n_layers < ENGRAM_MAX_GRAPH_LAYERS;) {
        graph->sizes[graph->n_layers++] = (uint32_t)n;
        limit /= n_links;
        while (n > 0 && hash(engram_table_get(table, n - 1, NULL), table->shape) > limit) n--;
    }
    size_t size = engram_graph_below(graph, graph->n_layers) * sizeof(uint32_t);
    if (!engram_pages_reserve(&graph->links, size)) return false;
    memset(graph->links.data, 0xFF, size);
    return true;
}

/* moved[old row] is its new number, or ENGRAM_NO_ROW. */
static void carry_layer(engram_graph *graph, const engram_graph *old, size_t layer,
                        const uint32_t *moved)
{
    size_t width = engram_graph_width(graph, layer);
    for (size_t row = 0; row < old->sizes[layer]; row++) {
        if (moved[row] >= graph->sizes[layer]) continue;
        const uint32_t *from = engram_graph_links(old, layer, row);
        uint32_t *to = engram_graph_links(graph, layer, moved[row]);
        for (size_t i = 0; i < width && from[i] != ENGRAM_NO_ROW; i++)
            if (moved[from[i]] < graph->sizes[layer]) *to++ = moved[from[i]];
    }
}

static bool was_linked(engram_heritage old, size_t row)
{
    return old.graph && old.order[row] < old.graph->sizes[0] &&
           !engram_table_repeats(old.table, old.order[row]);
}

static bool carry(engram_graph *graph, engram_heritage old)
{
    uint32_t *moved = malloc(old.graph->sizes[0] * sizeof *moved);
    if (!moved) return false;
    memset(moved, 0xFF, old.graph->sizes[0] * sizeof *moved);
    for (uint32_t row = 0; row < graph->sizes[0]; row++)
        if (was_linked(old, row)) moved[old.order[row]] = row;
    for (size_t layer = 0; layer < engram_min(graph->n_layers, old.graph->n_layers); layer++)
        carry_layer(graph, old.graph, layer, moved);
    free(moved);
    return true;
}

typedef struct {
    engram_tour tour;
    engram_query subject, rival;
} linker;

typedef struct {
    engram_graph *graph;
    size_t breadth;
    linker *linkers;
    size_t n_linkers;
    uint32_t entry; /* the first row that is linked */
    uint32_t batch[MAX_BATCH];
    size_t n_batched;
} build;

/* Makes a row into a query. Returns its offset, which makes a pair's score the same from either. */
static float pose(const engram_tour *tour, uint32_t number, engram_query *query)
{
    engram_coded row = engram_table_get(tour->table, number, NULL);
    tour->kernels->expand(row.code, tour->table->shape.bits, tour->table->shape.n_bytes,
                          query->levels);
    engram_query_set(query, row.scale, 1);
    return row.offset;
}

/* Takes the best candidate, passes over those that are nearer to it than to the subject, and so on.
 * A row that is near to all would leave only itself, so the best of the others make up a minimum.
 */
static void choose(linker *l, float subject_offset, const engram_match *candidates, size_t n,
                   size_t n_wanted, uint32_t *links)
{
    const engram_tour *tour = &l->tour;
    bool is_passed[ENGRAM_MAX_BREADTH] = {0};
    size_t n_taken = 0;
    for (size_t next = 0; next < n && n_taken < n_wanted; next++) {
        if (is_passed[next]) continue;
        links[n_taken++] = candidates[next].row;
        float handicap = pose(tour, candidates[next].row, &l->rival) - subject_offset;
        for (size_t i = next + 1; i < n; i++)
            is_passed[i] = is_passed[i] || engram_table_score(tour->table, candidates[i].row,
                                                              &l->rival, tour->kernels, NULL) +
                                                   handicap >
                                               candidates[i].score;
    }
    for (size_t i = 0; i < n && n_taken < n_wanted / 2; i++)
        if (is_passed[i]) links[n_taken++] = candidates[i].row;
}

static bool link_out_task(void *shared, size_t task)
{
    const build *b = shared;
    const engram_graph *graph = b->graph;
    linker *l = &b->linkers[task];
    for (size_t i = task; i < b->n_batched; i += b->n_linkers) {
        uint32_t row = b->batch[i], start = b->entry;
        float offset = pose(&l->tour, row, &l->subject);
        for (size_t layer = graph->n_layers; layer-- > 0;) {
            if (start >= graph->sizes[layer]) continue;
            bool is_in = row < graph->sizes[layer];
            engram_tour_layer(&l->tour, &l->subject, layer, start, is_in ? b->breadth : 1);
            start = l->tour.beam[0].row;
            if (is_in)
                choose(l, offset, l->tour.beam, l->tour.n, graph->n_links,
                       engram_graph_links(graph, layer, row));
        }
    }
    return true;
}

static void link_back(linker *l, size_t layer, uint32_t from, uint32_t to)
{
    const engram_tour *tour = &l->tour;
    uint32_t *links = engram_graph_links(tour->graph, layer, from);
    size_t n = 0, width = engram_graph_width(tour->graph, layer);
    while (n < width && links[n] != ENGRAM_NO_ROW) n++;
    if (n < width) {
        links[n] = to;
        return;
    }

    engram_match candidates[2 * ENGRAM_MAX_LINKS + 1];
    float offset = pose(tour, from, &l->subject);
    for (size_t i = 0; i < width; i++) engram_table_prefetch(tour->table, links[i]);
    for (size_t i = 0; i <= width; i++) {
        uint32_t row = i < width ? links[i] : to;
        float score = engram_table_score(tour->table, row, &l->subject, tour->kernels, NULL);
        candidates[i] = (engram_match){score, row};
    }
    engram_best_sort(candidates, width + 1, width + 1);
    memset(links, 0xFF, width * sizeof *links);
    /* Leaving room saves a popular row from doing all this again at its next link. */
    choose(l, offset, candidates, width + 1, width - width / 8, links);
}

static bool link_back_task(void *shared, size_t task)
{
    const build *b = shared;
    const engram_graph *graph = b->graph;
    for (const uint32_t *row = b->batch; row < b->batch + b->n_batched; row++) {
        for (size_t layer = 0; layer < graph->n_layers && *row < graph->sizes[layer]; layer++) {
            const uint32_t *links = engram_graph_links(graph, layer, *row);
            for (size_t i = 0; i < graph->n_links && links[i] != ENGRAM_NO_ROW; i++)
                if (links[i] % b->n_linkers == task)
                    link_back(&b->linkers[task], layer, links[i], *row);
        }
    }
    return true;
}

static void link_new_rows(build *b, const engram_table *table, engram_heritage old,
                          engram_pool *pool)
{
    uint32_t n = b->graph->sizes[0];
    while (b->entry < n && !was_linked(old, b->entry)) b->entry++;
    uint32_t row = b->entry == n; /* with no old row to start from, the first needs no linking */
    if (b->entry == n) b->entry = 0;

    for (size_t n_done = 0; row < n; n_done += b->n_batched) {
        size_t wanted = engram_min(1 + n_done / BATCH_SHARE, MAX_BATCH);
        for (b->n_batched = 0; row < n && b->n_batched < wanted; row++)
            if (!was_linked(old, row) && !engram_table_repeats(table, row))
                b->batch[b->n_batched++] = row;
        engram_pool_run(pool, b->n_linkers, link_out_task, b);
        engram_pool_run(pool, b->n_linkers, link_back_task, b);
        if (b->n_batched > 0 && b->batch[0] < b->entry) b->entry = b->batch[0];
    }
}

bool engram_graph_build(engram_graph *graph, const engram_table *table, size_t n_links,
                        size_t breadth, engram_heritage old, const engram_crew *crew)
{
    build b = {graph, breadth, calloc(crew->n_threads, sizeof *b.linkers)};
    bool ok = b.linkers && lay_out(graph, table, n_links) && (!old.graph || carry(graph, old));
    while (ok && b.n_linkers < crew->n_threads) {
        linker *l = &b.linkers[b.n_linkers++];
        ok = engram_tour_init(&l->tour, graph, table, crew->kernels, breadth) &&
             engram_query_init(&l->subject, table->shape.n_bytes * 8) &&
             engram_query_init(&l->rival, table->shape.n_bytes * 8);
    }
    if (ok) link_new_rows(&b, table, old, crew->pool);

    for (size_t i = 0; i < b.n_linkers; i++) {
        engram_tour_free(&b.linkers[i].tour);
        engram_query_free(&b.linkers[i].subject);
        engram_query_free(&b.linkers[i].rival);
    }
    free(b.linkers);
    return ok;
}
