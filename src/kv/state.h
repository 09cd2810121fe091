/* One sequence's KV, in the bytes that llama_state_seq_get_data() writes and _set_data() reads.
 *
 * This is the only code that knows their layout. They change between llama.cpp's versions without
 * notice, so they are never stored. A state here holds f16 KV from a single, unified cache, at
 * consecutive positions. */
#ifndef ENGRAM_KV_STATE_H
#define ENGRAM_KV_STATE_H

#include "base/half.h"
#include "kv/geometry.h"

typedef struct {
    const engram_geometry *geometry; /* borrowed */
    uint8_t *bytes;
    size_t size;
    size_t first_position, n_tokens;
    bool transposed; /* values lie as [dimension][cell], as they do without flash attention */
    uint32_t *cells; /* for each token, where it lies */
    engram_half *keys[ENGRAM_MAX_LAYERS], *values[ENGRAM_MAX_LAYERS];
} engram_state;

/* Takes ownership of `bytes`, which came from malloc(), even on failure. Anything but the layout
 * above is ENGRAM_ERR_UNSUPPORTED. */
engram_status engram_state_parse(engram_state *state, const engram_geometry *geometry,
                                 uint8_t *bytes, size_t size, engram_error *err);

/* Lays out n_tokens >= 1 tokens from position 0. Their keys and values are the caller's to fill. */
engram_status engram_state_create(engram_state *state, const engram_geometry *geometry,
                                  size_t n_tokens, bool transposed, engram_error *err);

/* Accepts a zeroed state, and one whose parsing or creation failed. */
void engram_state_free(engram_state *state);

/* A token's keys, as [head][key_dim]. */
static inline engram_half *engram_state_keys(const engram_state *state, size_t layer, size_t token)
{
    return state->keys[layer] +
           state->cells[token] * engram_key_width(&state->geometry->layers[layer]);
}

/* One of a token's values, counted through all heads. */
static inline engram_half engram_state_value(const engram_state *state, size_t layer, size_t token,
                                             size_t i)
{
    size_t width = engram_value_width(&state->geometry->layers[layer]), cell = state->cells[token];
    return state->values[layer][state->transposed ? i * state->n_tokens + cell : cell * width + i];
}

/* Copies out a token's values, as [head][value_dim]. */
void engram_state_get_values(const engram_state *state, size_t layer, size_t token,
                             engram_half *out);

/* Fills n tokens' values from [token][head][value_dim], in a state from engram_state_create().
 * Threads may fill different layers or tokens at once. */
void engram_state_put_values(const engram_state *state, size_t layer, size_t first, size_t n,
                             const engram_half *rows);

#endif
