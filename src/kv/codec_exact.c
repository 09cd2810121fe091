/* A layer is its keys as f16[token][head][key_dim], RoPE applied, then its values likewise. */
#include "kv/piece.h"

#include "kv/heads.h"

static size_t token_size(const engram_codec *codec, const engram_geometry *geometry, size_t layer)
{
    (void)codec;
    return engram_layer_width(&geometry->layers[layer]) * sizeof(engram_half);
}

static bool encode(const engram_layer_job *job, uint8_t *out)
{
    const engram_state *state = job->state;
    size_t layer = job->layer;
    const engram_layer *shape = &state->geometry->layers[layer];
    size_t key_width = engram_key_width(shape), value_width = engram_value_width(shape);
    engram_half *keys = (engram_half *)out, *values = keys + state->n_tokens * key_width;
    for (size_t token = 0; token < state->n_tokens; token++) {
        memcpy(keys + token * key_width, engram_state_keys(state, layer, token),
               key_width * sizeof *keys);
        if (value_width > 0)
            engram_state_get_values(state, layer, token, values + token * value_width);
    }
    return true;
}

static bool decode(const engram_layer_job *job, const uint8_t *in, size_t size)
{
    const engram_half *keys = (const engram_half *)in;
    size_t n_keys = job->n_tokens * engram_key_width(&job->state->geometry->layers[job->layer]);
    memcpy(engram_state_keys(job->state, job->layer, job->first), keys, n_keys * sizeof *keys);
    if (size > n_keys * sizeof *keys)
        engram_state_put_values(job->state, job->layer, job->first, job->n_tokens, keys + n_keys);
    return true;
}

const engram_codec engram_codec_exact = {
    .kind = {{'E', 'K', 'V', 'X'}, 1, "stored KV"},
    .token_size = token_size,
    .encode = encode,
    .decode = decode,
};
