#include "vec/index/graph.h"

#include "base/number.h"
#include "vec/index/settings.h"

#include <stdlib.h>
#include <string.h>

/* Marks a row in the beam whose links have been followed. */
#define FOLLOWED 0x80000000U

enum { AHEAD = 4 }; /* rows being fetched while one is scored */

bool engram_tour_init(engram_tour *tour, const engram_graph *graph, const engram_table *table,
                      const engram_vec_kernels *kernels, size_t max_breadth)
{
    *tour = (engram_tour){graph, table, kernels, malloc(engram_bits_size(table->n_rows)),
                          malloc((max_breadth + 1) * sizeof *tour->beam)};
    return tour->seen && tour->beam;
}

void engram_tour_free(engram_tour *tour)
{
    free(tour->seen);
    free(tour->beam);
    *tour = (engram_tour){0};
}

/* Returns the row's place in the beam, which is `breadth` if it has none. */
static size_t consider(engram_tour *tour, const engram_query *query, uint32_t row, size_t breadth)
{
    float score = engram_table_score(tour->table, row, query, tour->kernels, NULL);
    size_t at = tour->n;
    for (; at > 0 && score > tour->beam[at - 1].score; at--) tour->beam[at] = tour->beam[at - 1];
    tour->beam[at] = (engram_match){score, row};
    tour->n += tour->n < breadth;
    return at;
}

static size_t unseen_links(engram_tour *tour, size_t layer, uint32_t row, uint32_t *unseen)
{
    const uint32_t *links = engram_graph_links(tour->graph, layer, row);
    size_t n = 0, width = engram_graph_width(tour->graph, layer);
    for (size_t i = 0; i < width && links[i] != ENGRAM_NO_ROW; i++) {
        unseen[n] = links[i];
        n += !engram_bit(tour->seen, links[i]);
    }
    /* Marking apart from testing spares each test from waiting for the last mark. */
    size_t n_marked = 0;
    for (size_t i = 0; i < n; i++) {
        if (engram_bit(tour->seen, unseen[i])) continue;
        engram_bit_flip(tour->seen, unseen[i]);
        unseen[n_marked++] = unseen[i];
    }
    return n_marked;
}

void engram_tour_layer(engram_tour *tour, const engram_query *query, size_t layer, uint32_t start,
                       size_t breadth)
{
    memset(tour->seen, 0, engram_bits_size(tour->graph->sizes[layer]));
    engram_bit_flip(tour->seen, start);
    tour->n = 0;
    consider(tour, query, start, breadth);

    uint32_t unseen[2 * ENGRAM_MAX_LINKS] = {0};
    for (size_t next = 0; next < tour->n;) {
        uint32_t row = tour->beam[next].row;
        tour->beam[next++].row |= FOLLOWED;
        if (row & FOLLOWED) continue;

        size_t n = unseen_links(tour, layer, row, unseen);
        for (size_t i = 0; i < n && i < AHEAD; i++) engram_table_prefetch(tour->table, unseen[i]);
        for (size_t i = 0; i < n; i++) {
            if (n - i > AHEAD) engram_table_prefetch(tour->table, unseen[i + AHEAD]);
            size_t at = consider(tour, query, unseen[i], breadth);
            if (at < breadth) __builtin_prefetch(engram_graph_links(tour->graph, layer, unseen[i]));
            next = engram_min(next, at);
        }
    }
    for (size_t i = 0; i < tour->n; i++) tour->beam[i].row &= ~FOLLOWED;
}

void engram_tour_descend(engram_tour *tour, const engram_query *query, size_t breadth)
{
    uint32_t start = 0;
    for (size_t layer = tour->graph->n_layers; layer-- > 0; start = tour->beam[0].row)
        engram_tour_layer(tour, query, layer, start, layer == 0 ? breadth : 1);
}
