#include "kv/drift.h"

#include "base/number.h"
#include "base/parallel.h"
#include "kv/kernels.h"
#include "kv/rope.h"

#include <math.h>
#include <stdlib.h>

static const engram_kind drift_kind = {{'E', 'D', 'R', 'F'}, 1, "model's drift"};

/* The slopes of the layers before `end`. */
static size_t count_slopes(const engram_geometry *geometry, size_t end)
{
    size_t n = 0;
    for (const engram_layer *layer = geometry->layers; layer < geometry->layers + end; layer++)
        n += engram_layer_width(layer);
    return n;
}

/* How far a token has moved, as the model feels it. */
static float distance(size_t from, size_t to)
{
    return logf((float)(to + 1) / (float)(from + 1));
}

engram_status engram_drift_init(engram_drift *drift, const engram_geometry *geometry,
                                engram_error *err)
{
    *drift = (engram_drift){.geometry = geometry};
    drift->slopes = calloc(count_slopes(geometry, geometry->n_layers) + 1, sizeof *drift->slopes);
    return drift->slopes ? ENGRAM_OK : engram_fail_nomem(err);
}

void engram_drift_free(engram_drift *drift)
{
    free(drift->slopes);
    *drift = (engram_drift){0};
}

/* ---- Fitting ---- */

/* All of a token's numbers, in the order of the slopes. */
static void get_token(const engram_state *state, const engram_rotor *undo, size_t token, float *out)
{
    for (size_t layer = 0; layer < state->geometry->n_layers; layer++) {
        const engram_layer *shape = &state->geometry->layers[layer];
        engram_kv_kernels_get()->widen(engram_state_keys(state, layer, token),
                                       engram_key_width(shape), out);
        for (size_t head = 0; head < shape->n_kv_heads; head++, out += shape->key_dim)
            engram_rotor_turn(undo, layer, token, out);
        for (size_t i = 0; i < engram_value_width(shape); i++)
            *out++ = engram_half_to_float(engram_state_value(state, layer, token, i));
    }
}

/* Least squares, a point at a time. A model that overflows must not spoil the fit for good. */
static void fit_token(engram_drift *drift, float moved, const float *before, const float *after,
                      size_t n)
{
    drift->weight += moved * moved;
    float rate = (float)(moved / drift->weight);
    for (size_t i = 0; i < n; i++) {
        float slope = drift->slopes[i] + rate * (after[i] - before[i] - moved * drift->slopes[i]);
        if (fabsf(slope) <= ENGRAM_HALF_MAX) drift->slopes[i] = slope;
    }
}

engram_status engram_drift_observe(engram_drift *drift, const engram_state *alone,
                                   const engram_state *after, engram_error *err)
{
    const engram_geometry *geometry = drift->geometry;
    size_t from = alone->first_position, to = after->first_position;
    if (from == to) return ENGRAM_OK;

    size_t n = count_slopes(geometry, geometry->n_layers);
    float *numbers = calloc(2 * n + 1, sizeof *numbers);
    engram_rotor undo[2] = {0};
    bool ok = numbers &&
              engram_rotor_init(&undo[0], geometry, from, alone->n_tokens, ENGRAM_ROPE_UNDO) &&
              engram_rotor_init(&undo[1], geometry, to, alone->n_tokens, ENGRAM_ROPE_UNDO);
    for (size_t token = 0; ok && token < alone->n_tokens; token++) {
        get_token(alone, &undo[0], token, numbers);
        get_token(after, &undo[1], token, numbers + n);
        fit_token(drift, distance(from + token, to + token), numbers, numbers + n, n);
    }
    engram_rotor_free(&undo[0]);
    engram_rotor_free(&undo[1]);
    free(numbers);
    return ok ? ENGRAM_OK : engram_fail_nomem(err);
}

/* ---- Applying ---- */

typedef struct {
    const engram_drift *drift;
    const engram_state *state;
    const engram_kv_kernels *kernels;
    size_t first, n_tokens; /* from the first token that has moved */
    float *distances;       /* of those */
    engram_rotor apply;
} correction;

/* row += scale * terms, a part at a time so that the wide copy stays in the nearest cache. */
static void add(const correction *c, engram_half *row, float scale, const float *terms, size_t n)
{
    float wide[ENGRAM_MAX_HEAD_DIM];
    for (size_t done = 0; done < n; done += ENGRAM_COUNT(wide)) {
        size_t part = engram_min(n - done, ENGRAM_COUNT(wide));
        c->kernels->widen(row + done, part, wide);
        for (size_t i = 0; i < part; i++) wide[i] += scale * terms[done + i];
        c->kernels->narrow(wide, part, row + done);
    }
}

static bool correct_keys(const correction *c, size_t layer, const float *slopes)
{
    const engram_layer *shape = &c->state->geometry->layers[layer];
    size_t width = engram_key_width(shape);
    float *turned = malloc(width * sizeof *turned);
    if (!turned) return false;
    for (size_t token = 0; token < c->n_tokens; token++) {
        engram_half *keys = engram_state_keys(c->state, layer, c->first + token);
        memcpy(turned, slopes, width * sizeof *turned);
        for (size_t at = 0; at < width; at += shape->key_dim)
            engram_rotor_turn(&c->apply, layer, token, turned + at);
        add(c, keys, c->distances[token], turned, width);
    }
    free(turned);
    return true;
}

static void correct_values(const correction *c, size_t layer, const float *slopes)
{
    size_t width = engram_value_width(&c->state->geometry->layers[layer]);
    engram_half *values = c->state->values[layer];
    if (c->state->transposed)
        for (size_t i = 0; i < width; i++)
            add(c, values + i * c->state->n_tokens + c->first, slopes[i], c->distances,
                c->n_tokens);
    else if (width > 0)
        for (size_t token = 0; token < c->n_tokens; token++)
            add(c, values + (c->first + token) * width, c->distances[token], slopes, width);
}

static bool correct_layer(void *user, size_t layer)
{
    const correction *c = user;
    const engram_geometry *geometry = c->state->geometry;
    const float *slopes = c->drift->slopes + count_slopes(geometry, layer);
    correct_values(c, layer, slopes + engram_key_width(&geometry->layers[layer]));
    return correct_keys(c, layer, slopes);
}

engram_status engram_drift_apply(const engram_drift *drift, const engram_state *state,
                                 const size_t *origins, uint32_t n_threads, engram_error *err)
{
    correction c = {drift, state, engram_kv_kernels_get()};
    while (c.first < state->n_tokens && origins[c.first] == c.first) c.first++;
    c.n_tokens = state->n_tokens - c.first;
    if (c.n_tokens == 0) return ENGRAM_OK;

    c.distances = calloc(c.n_tokens, sizeof *c.distances);
    for (size_t i = 0; c.distances && i < c.n_tokens; i++)
        c.distances[i] = distance(origins[c.first + i], c.first + i);
    bool ok =
        c.distances &&
        engram_rotor_init(&c.apply, state->geometry, c.first, c.n_tokens, ENGRAM_ROPE_APPLY) &&
        engram_parallel(n_threads, state->geometry->n_layers, correct_layer, &c);
    engram_rotor_free(&c.apply);
    free(c.distances);
    return ok ? ENGRAM_OK : engram_fail_nomem(err);
}

/* ---- Storing ---- */

engram_status engram_drift_encode(const engram_drift *drift, const engram_digest *key,
                                  engram_buffer *out, engram_error *err)
{
    engram_seal_start(out, &drift_kind, key);
    engram_shape_put(out, drift->geometry);
    engram_buffer_put(out, drift->slopes,
                      count_slopes(drift->geometry, drift->geometry->n_layers) * sizeof(float));
    return engram_seal_finish(out, err);
}

engram_status engram_drift_decode(const void *bytes, size_t size, const engram_digest *key,
                                  const engram_geometry *geometry, engram_drift *out,
                                  engram_error *err)
{
    engram_reader r;
    *out = (engram_drift){0};
    engram_status st = engram_seal_open(bytes, size, &drift_kind, key, &r, err);
    if (st == ENGRAM_OK) st = engram_drift_init(out, geometry, err);
    if (st != ENGRAM_OK) return st;

    engram_shape_expect(&r, geometry);
    for (size_t i = 0, n = count_slopes(geometry, geometry->n_layers); i < n; i++) {
        out->slopes[i] = engram_read_f32(&r);
        if (!(fabsf(out->slopes[i]) <= ENGRAM_HALF_MAX)) r.failed = true;
    }
    if (engram_reader_done(&r)) return ENGRAM_OK;
    engram_drift_free(out);
    return engram_fail_malformed(err, &drift_kind);
}
