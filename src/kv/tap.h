/* The mean keys or values of some layers, side by side: what a fingerprint is made from. */
#ifndef ENGRAM_KV_TAP_H
#define ENGRAM_KV_TAP_H

#include "kv/queries.h"
#include "kv/state.h"

/* What each of a model's layers writes to a cache. Unlike a geometry, any model has this. */
typedef struct {
    size_t n_layers;
    size_t widths[2][ENGRAM_MAX_LAYERS]; /* by side: numbers per token; 0 if it writes none */
    bool sliding[ENGRAM_MAX_LAYERS];
    bool recurrent; /* it has no attention, and both sides stand for a sketch of a layer's state */
} engram_caches;

void engram_caches_of(const engram_geometry *geometry, engram_caches *out);

/* Keys are taken as they are cached, with RoPE applied. Start from {.side}. */
typedef struct {
    engram_side side;
    bool recurrent;
    size_t width, last_layer;
    size_t widths[ENGRAM_MAX_LAYERS]; /* 0 for a layer that is left out */
    size_t offsets[ENGRAM_MAX_LAYERS];
} engram_tap;

/* Puts a layer after those already there. */
void engram_tap_add(engram_tap *tap, const engram_caches *caches, size_t layer);

/* Each writes the tap's width of numbers. The first returns false if out of memory. */
bool engram_tap_state(const engram_tap *tap, const engram_state *state, float *mean);
void engram_tap_queries(const engram_tap *tap, const engram_geometry *geometry,
                        const engram_queries *queries, float *mean);

#endif
