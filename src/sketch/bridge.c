#include "sketch/bridge.h"

#include "base/number.h"
#include "sketch/linear.h"
#include "sketch/vector.h"

#include <math.h>

#define RIDGE 0.1F /* less overfits a few hundred passages, and more blurs the carried words */

enum {
    MAX_DIM = 8192, /* fitting takes the cube of it */
    /* FCDB's corpus is the anchors in this many runs. The rest are the paper's numbers. */
    FCDB_DOCUMENTS = 100,
    FCDB_GATE = 6,
    FCDB_RANK = 116
};

engram_status engram_bridge_kind_parse(const char *text, engram_bridge_kind *out, engram_error *err)
{
    static const struct {
        const char *name;
        engram_bridge_kind kind;
    } kinds[] = {
        {"ridge", {ENGRAM_BRIDGE_RIDGE, false}},
        {"passages", {ENGRAM_BRIDGE_RIDGE, true}},
        {"fcdb", {ENGRAM_BRIDGE_FCDB, false}},
    };
    for (size_t i = 0; i < ENGRAM_COUNT(kinds); i++) {
        if (strcmp(text, kinds[i].name) != 0) continue;
        *out = kinds[i].kind;
        return ENGRAM_OK;
    }
    return engram_fail(err, ENGRAM_ERR_INVALID,
                       "a bridge is ridge, passages or fcdb, not \"%.100s\"", text);
}

/* A row for each dimension, less its mean. */
static engram_grid centred_columns(engram_grid anchors, engram_grid centre)
{
    engram_grid columns = centre.numbers ? engram_grid_transposed(anchors) : centre;
    for (size_t i = 0; columns.numbers && i < columns.n_rows; i++)
        for (size_t j = 0; j < columns.width; j++)
            engram_grid_row(columns, i)[j] -= centre.numbers[i];
    return columns;
}

static float energy(engram_grid grid)
{
    return engram_vector_dot(grid.numbers, grid.numbers, grid.n_rows * grid.width);
}

static bool fit_ridge(engram_bridge *bridge, engram_grid from, engram_grid to)
{
    bridge->from_centre = engram_grid_mean(from);
    bridge->to_centre = engram_grid_mean(to);
    engram_grid x = centred_columns(from, bridge->from_centre);
    engram_grid y = centred_columns(to, bridge->to_centre);
    engram_grid gram = engram_grid_dots(x, x);
    bridge->map = engram_grid_dots(x, y);
    engram_grid_cholesky(gram, RIDGE);
    engram_grid_solve_lower(gram, bridge->map);
    engram_grid_solve_upper(gram, bridge->map);

    bool ok = gram.numbers && bridge->map.numbers;
    if (ok) bridge->gain = energy(x) > 0 ? sqrtf(energy(y) / energy(x)) : 0;
    engram_grid_free(&x);
    engram_grid_free(&y);
    engram_grid_free(&gram);
    return ok;
}

/* The means of runs of anchors: first one model's, and then the other's. */
static engram_grid joint_corpus(engram_grid from, engram_grid to)
{
    size_t n = engram_min(FCDB_DOCUMENTS, from.n_rows), run = from.n_rows / n;
    engram_grid corpus = engram_grid_new(2 * n, from.width);
    for (size_t i = 0; corpus.numbers && i < 2 * n; i++)
        for (size_t j = 0; j < run; j++)
            engram_vector_add(engram_grid_row(corpus, i), 1 / (float)run,
                              engram_grid_row(i < n ? from : to, i % n * run + j), from.width);
    return corpus;
}

static bool fit_fcdb(engram_bridge *bridge, engram_grid from, engram_grid to)
{
    size_t dim = from.width;
    engram_grid deltas = joint_corpus(from, to);
    bridge->from_centre = engram_grid_mean(deltas);
    bridge->to_centre = engram_grid_mean(deltas);
    bridge->map = engram_grid_new(dim, dim);
    bridge->gain = 1;
    bool ok = bridge->from_centre.numbers && bridge->to_centre.numbers && bridge->map.numbers;
    for (size_t i = 0; ok && i < deltas.n_rows; i++) {
        engram_vector_add(engram_grid_row(deltas, i), -1, bridge->from_centre.numbers, dim);
        engram_vector_normalise(engram_grid_row(deltas, i), dim);
    }
    engram_grid_diagonalise(deltas);

    size_t end = engram_min(FCDB_GATE + FCDB_RANK, engram_min(deltas.n_rows - 1, dim));
    for (size_t i = FCDB_GATE; ok && i < end; i++) {
        float *direction = engram_grid_row(deltas, i);
        engram_vector_normalise(direction, dim);
        for (size_t j = 0; j < dim; j++)
            engram_vector_add(engram_grid_row(bridge->map, j), direction[j], direction, dim);
    }
    engram_grid_free(&deltas);
    return ok;
}

engram_status engram_bridge_fit(engram_bridge *bridge, engram_bridge_method method,
                                engram_grid from, engram_grid to, engram_error *err)
{
    engram_bridge_free(bridge);
    if (from.n_rows != to.n_rows)
        return engram_fail(err, ENGRAM_ERR_CORRUPT, "one model has %zu anchors, and the other %zu",
                           from.n_rows, to.n_rows);
    if (engram_max(from.width, to.width) > MAX_DIM)
        return engram_fail(err, ENGRAM_ERR_LIMIT, "a bridge is limited to %d dimensions", MAX_DIM);
    if (method == ENGRAM_BRIDGE_FCDB && from.width != to.width)
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                           "FCDB needs fingerprints of one size, and these have %zu and %zu "
                           "dimensions; the ridge bridge does not",
                           from.width, to.width);
    if ((method == ENGRAM_BRIDGE_FCDB ? fit_fcdb : fit_ridge)(bridge, from, to)) return ENGRAM_OK;
    engram_bridge_free(bridge);
    return engram_fail_nomem(err);
}

void engram_bridge_cross(const engram_bridge *bridge, const float *vector, float *out)
{
    size_t dim = bridge->map.width;
    float square = 0;
    memset(out, 0, dim * sizeof *out);
    for (size_t i = 0; i < bridge->map.n_rows; i++) {
        float delta = vector[i] - bridge->from_centre.numbers[i];
        engram_vector_add(out, delta, engram_grid_row(bridge->map, i), dim);
        square += delta * delta;
    }
    /* The map shrinks a vector, and a short one would be lost beside the store's centre. */
    float length = bridge->gain * sqrtf(square);
    engram_vector_normalise(out, dim);
    for (size_t i = 0; i < dim; i++) out[i] = bridge->to_centre.numbers[i] + length * out[i];
}

void engram_bridge_free(engram_bridge *bridge)
{
    engram_grid_free(&bridge->from_centre);
    engram_grid_free(&bridge->to_centre);
    engram_grid_free(&bridge->map);
}
