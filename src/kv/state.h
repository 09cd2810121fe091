/* A state: the KV of consecutive tokens, as f16, in every layer of a geometry.
 *
 * Its bytes are an image of one plain cache, so for most models llama.cpp reads and writes them as
 * they are. */
#ifndef ENGRAM_KV_STATE_H
#define ENGRAM_KV_STATE_H

#include "base/half.h"
#include "kv/image.h"

typedef struct {
    const engram_geometry *geometry; /* borrowed */
    uint8_t *bytes;
    size_t size;
    size_t first_position, n_tokens;
    bool transposed; /* values lie as [dimension][cell], as they do without flash attention */
    uint32_t *cells; /* for each token, where it lies */
    engram_half *keys[ENGRAM_MAX_LAYERS], *values[ENGRAM_MAX_LAYERS];
} engram_state;

/* Takes over an image, which is left empty even on failure. One that is not of this geometry is
 * ENGRAM_ERR_UNSUPPORTED. */
engram_status engram_state_adopt(engram_state *state, const engram_geometry *geometry,
                                 engram_image *image, engram_error *err);

/* Whether an image has the form of a state's bytes. */
bool engram_state_could_be(const engram_geometry *geometry, const engram_image *image);

/* Lays out n_tokens >= 1 tokens from position 0. Their keys and values are the caller's to fill. */
engram_status engram_state_create(engram_state *state, const engram_geometry *geometry,
                                  size_t n_tokens, bool transposed, engram_error *err);

/* Accepts a zeroed state, and one whose parsing or creation failed. */
void engram_state_free(engram_state *state);

/* The bank borrows the state's rows. */
void engram_state_as_bank(const engram_state *state, engram_bank *out);

/* A token's keys, as [head][key_dim]. */
static inline engram_half *engram_state_keys(const engram_state *state, size_t layer, size_t token)
{
    return state->keys[layer] +
           state->cells[token] * engram_key_width(&state->geometry->layers[layer]);
}

/* One number of a token's content, counted through all heads. */
static inline engram_half engram_state_value(const engram_state *state, size_t layer, size_t token,
                                             size_t i)
{
    size_t width = engram_value_width(&state->geometry->layers[layer]), cell = state->cells[token];
    if (width == 0) return engram_state_keys(state, layer, token)[i];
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
