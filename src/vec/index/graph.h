/* HNSW over the base's codes. A row's layers follow from a hash of its code, and the base is sorted
 * by that hash. So each layer is a prefix of the rows, and row 0 is in them all. Copies of a vector
 * lie together, and only the first is linked: they would fill each other's links, and trap a
 * search.
 */
#ifndef ENGRAM_VEC_INDEX_GRAPH_H
#define ENGRAM_VEC_INDEX_GRAPH_H

#include "vec/index/crew.h"
#include "vec/index/rows.h"

enum { ENGRAM_MAX_GRAPH_LAYERS = 32 };

typedef struct {
    size_t n_links;  /* of a row in each layer, and twice as many in the lowest */
    size_t n_layers; /* 0, if there is no graph */
    uint32_t sizes[ENGRAM_MAX_GRAPH_LAYERS];
    engram_pages links; /* by layer and row; a row's end early at ENGRAM_NO_ROW */
} engram_graph;

static inline size_t engram_graph_width(const engram_graph *graph, size_t layer)
{
    return layer == 0 ? 2 * graph->n_links : graph->n_links;
}

/* The number of links, used or not, in the layers below this one. */
static inline size_t engram_graph_below(const engram_graph *graph, size_t layer)
{
    size_t n = 0;
    while (layer-- > 0) n += graph->sizes[layer] * engram_graph_width(graph, layer);
    return n;
}

static inline uint32_t *engram_graph_links(const engram_graph *graph, size_t layer, size_t row)
{
    return (uint32_t *)graph->links.data + engram_graph_below(graph, layer) +
           row * engram_graph_width(graph, layer);
}

/* One thread's search of a graph. The beam is the best rows so far, best first. */
typedef struct {
    const engram_graph *graph;
    const engram_table *table;
    const engram_vec_kernels *kernels;
    uint64_t *seen;
    engram_match *beam;
    size_t n;
} engram_tour;

/* Whatever here returns a bool returns false if out of memory. */
bool engram_tour_init(engram_tour *tour, const engram_graph *graph, const engram_table *table,
                      const engram_vec_kernels *kernels, size_t max_breadth);
void engram_tour_free(engram_tour *tour);

/* Searches one layer from `start`, and leaves up to `breadth` rows in the beam. */
void engram_tour_layer(engram_tour *tour, const engram_query *query, size_t layer, uint32_t start,
                       size_t breadth);

/* Searches the whole graph. */
void engram_tour_descend(engram_tour *tour, const engram_query *query, size_t breadth);

/* ---- Building ------------------------------------------------------------------------------- */

/* Sorts row numbers into the order that a graph needs. */
bool engram_graph_order(const engram_rows *rows, uint32_t *order, size_t n);

/* A graph whose rows keep their links in a new one. */
typedef struct {
    const engram_graph *graph; /* NULL if there is none */
    const engram_table *table;
    const uint32_t *order; /* each new row's number in that table, or one past its end */
} engram_heritage;

/* Links the rows of a table that is not empty and is in that order. */
bool engram_graph_build(engram_graph *graph, const engram_table *table, size_t n_links,
                        size_t breadth, engram_heritage old, const engram_crew *crew);

#endif
