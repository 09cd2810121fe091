/* A layer is its keys as f16[token][head][key_dim], RoPE applied, then its values likewise. */
#include "kv/piece.h"

static bool encode(const engram_state *state, size_t layer, const engram_rotor *undo, uint8_t *out)
{
    (void)undo;
    const engram_layer *shape = &state->geometry->layers[layer];
    size_t key_width = engram_key_width(shape), value_width = engram_value_width(shape);
    engram_half *keys = (engram_half *)out, *values = keys + state->n_tokens * key_width;
    for (size_t token = 0; token < state->n_tokens; token++) {
        memcpy(keys + token * key_width, engram_state_keys(state, layer, token),
               key_width * sizeof *keys);
        engram_state_get_values(state, layer, token, values + token * value_width);
    }
    return true;
}

static bool decode(const uint8_t *in, size_t n_tokens, const engram_rotor *apply,
                   const engram_state *state, size_t layer, size_t first)
{
    (void)apply;
    const engram_half *keys = (const engram_half *)in;
    size_t n_keys = n_tokens * engram_key_width(&state->geometry->layers[layer]);
    memcpy(engram_state_keys(state, layer, first), keys, n_keys * sizeof *keys);
    engram_state_put_values(state, layer, first, n_tokens, keys + n_keys);
    return true;
}

const engram_codec engram_codec_exact = {
    .kind = {{'E', 'K', 'V', 'X'}, 1, "stored KV"},
    .bytes_per_number = sizeof(engram_half),
    .encode = encode,
    .decode = decode,
};
