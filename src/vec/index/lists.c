#include "vec/index/lists.h"

#include "base/random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { N_ROUNDS = 6 };

/* Lengths whose standard deviation is less than this share of their mean. */
#define ALIKE 0.1

bool engram_lists_allocate(engram_lists *lists)
{
    size_t n = lists->centroids.n_rows;
    lists->offsets = calloc(n + 1, sizeof *lists->offsets);
    lists->sizes = calloc(n + 1, sizeof *lists->sizes);
    lists->starts = calloc(n + 1, sizeof *lists->starts);
    return lists->offsets && lists->sizes && lists->starts;
}

bool engram_lists_copy(engram_lists *lists, const engram_lists *from)
{
    size_t n = from->centroids.n_rows;
    *lists = (engram_lists){.n_probes = from->n_probes};
    if (n == 0) return true;
    if (!engram_matrix_copy(&lists->centroids, &from->centroids) || !engram_lists_allocate(lists))
        return false;
    memcpy(lists->offsets, from->offsets, n * sizeof *lists->offsets);
    memcpy(lists->sizes, from->sizes, n * sizeof *lists->sizes);
    return true;
}

void engram_lists_free(engram_lists *lists)
{
    engram_matrix_free(&lists->centroids);
    free(lists->offsets);
    free(lists->sizes);
    free(lists->starts);
    *lists = (engram_lists){0};
}

typedef struct {
    const engram_lists *lists;
    uint32_t *assigned;
} assignment;

static void assign(void *shared, size_t row, const float *products)
{
    const assignment *a = shared;
    float best = -INFINITY;
    uint32_t nearest = 0;
    for (uint32_t i = 0; i < a->lists->centroids.n_rows; i++) {
        float score = products[i] - a->lists->sizes[i];
        if (score > best) {
            best = score;
            nearest = i;
        }
    }
    a->assigned[row] = nearest;
}

bool engram_lists_assign(const engram_lists *lists, engram_row_sample sample,
                         const engram_crew *crew, uint32_t *assigned)
{
    assignment a = {.lists = lists};
    a.assigned = assigned;
    return engram_matrix_sweep(&lists->centroids, sample, crew, assign, &a);
}

bool engram_lists_score(const engram_lists *lists, const engram_query *query,
                        const engram_vec_kernels *kernels, engram_match *out)
{
    size_t n = lists->centroids.n_rows;
    float *products = malloc(n * sizeof *products);
    bool ok = products && engram_matrix_apply(&lists->centroids, kernels, query->levels,
                                              &query->scale, 1, products);
    for (uint32_t i = 0; ok && i < n; i++)
        out[i] = (engram_match){products[i] + query->lean * lists->offsets[i], i};
    free(products);
    return ok;
}

/* Lloyd's algorithm. */
typedef struct {
    engram_lists *lists;
    engram_row_sample sample;
    const engram_vec_kernels *kernels;
    uint32_t *assigned, *counts;
    float *sums;
    int8_t *levels;
    uint8_t *room;
    uint64_t seed;
    double radius; /* of all centroids; 0 leaves them at their means */
} clustering;

static void include(clustering *c, size_t list, size_t i)
{
    size_t dim = c->lists->centroids.dim;
    engram_coded row = engram_sample_expand(c->sample, i, c->kernels, c->room, c->levels);
    float *restrict sum = c->sums + list * dim;
    const int8_t *restrict levels = c->levels;
    for (size_t d = 0; d < dim; d++) sum[d] += row.scale * (float)levels[d];
    c->lists->offsets[list] += row.offset;
    c->counts[list]++;
}

/* Moves each centroid to the mean of its share of the first n rows, or if it has none, to any. */
static void move_centroids(clustering *c, size_t n)
{
    engram_lists *lists = c->lists;
    size_t n_lists = lists->centroids.n_rows, dim = lists->centroids.dim;
    memset(c->sums, 0, n_lists * dim * sizeof *c->sums);
    memset(c->counts, 0, n_lists * sizeof *c->counts);
    memset(lists->offsets, 0, n_lists * sizeof *lists->offsets);
    for (size_t i = 0; i < n; i++) include(c, c->assigned[i], i);

    for (size_t list = 0; list < n_lists; list++) {
        if (c->counts[list] == 0) include(c, list, engram_random(&c->seed) % c->sample.n);
        float *centroid = c->sums + list * dim;
        double length = sqrt(engram_dot(centroid, centroid, dim));
        double factor = c->radius > 0 && length > 0 ? c->radius / length : 1.0 / c->counts[list];
        for (size_t d = 0; d < dim; d++) centroid[d] = (float)(centroid[d] * factor);
        engram_matrix_set(&lists->centroids, list, centroid);
        lists->sizes[list] = (float)(pow(length * factor, 2) / 2);
        lists->offsets[list] = (float)(lists->offsets[list] * factor);
    }
}

/* Rows that lie about a sphere, as embeddings do, are best divided by direction alone: by distance,
 * the centroids nearest the centre take most of them. A row's scale is a measure of its length. */
static double common_radius(engram_row_sample sample)
{
    double sum = 0, squares = 0, n = (double)sample.n;
    for (size_t i = 0; i < sample.n; i++) {
        double scale = engram_rows_float(sample.rows, ENGRAM_SCALES, sample.chosen[i]);
        sum += scale;
        squares += scale * scale;
    }
    return squares * n < sum * sum * (1 + ALIKE * ALIKE) ? sum / n : 0;
}

bool engram_lists_fit(engram_lists *lists, engram_row_sample sample, bool by_distance,
                      const engram_crew *crew)
{
    size_t n = lists->centroids.n_rows, dim = lists->centroids.dim;
    clustering c = {
        .lists = lists,
        .sample = sample,
        .kernels = crew->kernels,
        .assigned = malloc(sample.n * sizeof *c.assigned),
        .counts = malloc(n * sizeof *c.counts),
        .sums = malloc(n * dim * sizeof *c.sums),
        .levels = malloc(dim + ENGRAM_VEC_LINE),
        .room = engram_rows_room(sample.rows),
    };
    bool ok = c.assigned && c.counts && c.sums && c.levels && c.room;
    for (uint32_t i = 0; ok && i < n; i++) c.assigned[i] = i;
    if (ok) c.radius = common_radius(sample);
    if (ok) move_centroids(&c, n);
    for (size_t round = 0; ok && round < N_ROUNDS; round++) {
        ok = engram_lists_assign(lists, sample, crew, c.assigned);
        if (ok) move_centroids(&c, sample.n);
    }
    for (size_t i = 0; by_distance && i < n; i++) lists->offsets[i] = -lists->sizes[i];
    free(c.assigned);
    free(c.counts);
    free(c.sums);
    free(c.levels);
    free(c.room);
    return ok;
}
