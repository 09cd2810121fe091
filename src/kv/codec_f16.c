/* A layer is its keys as f16[token][head][key_dim], then its values likewise. The f16 codec has
 * RoPE undone, and the exact one leaves it applied. */
#include "kv/piece.h"

#include "kv/kernels.h"

static size_t token_size(const engram_codec *codec, const engram_geometry *geometry, size_t layer)
{
    (void)codec;
    return engram_layer_width(&geometry->layers[layer]) * sizeof(engram_half);
}

static void carry_keys(const engram_layer_job *job, size_t token, const engram_half *in,
                       engram_half *out)
{
    const engram_layer *shape = &job->state->geometry->layers[job->layer];
    if (!job->codec->movable) {
        memcpy(out, in, engram_key_width(shape) * sizeof *in);
        return;
    }
    const engram_kv_kernels *kernels = engram_kv_kernels_get();
    float row[ENGRAM_MAX_HEAD_DIM];
    for (size_t at = 0; at < engram_key_width(shape); at += shape->key_dim) {
        kernels->widen(in + at, shape->key_dim, row);
        engram_rotor_turn(job->rotor, job->layer, token, row);
        kernels->narrow(row, shape->key_dim, out + at);
    }
}

static bool encode(const engram_layer_job *job, uint8_t *out)
{
    const engram_layer *shape = &job->state->geometry->layers[job->layer];
    size_t key_width = engram_key_width(shape), value_width = engram_value_width(shape);
    engram_half *keys = (engram_half *)out, *values = keys + job->n_tokens * key_width;
    for (size_t i = 0, token = job->first; i < job->n_tokens; i++, token++) {
        carry_keys(job, token, engram_state_keys(job->state, job->layer, token),
                   keys + i * key_width);
        if (value_width > 0)
            engram_state_get_values(job->state, job->layer, token, values + i * value_width);
    }
    return true;
}

static bool decode(const engram_layer_job *job, const uint8_t *in, size_t size)
{
    (void)size;
    const engram_layer *shape = &job->state->geometry->layers[job->layer];
    const engram_half *next = (const engram_half *)in;
    for (size_t token = job->first; token < job->first + job->n_tokens; token++) {
        carry_keys(job, token, next, engram_state_keys(job->state, job->layer, token));
        next += engram_key_width(shape);
    }
    if (shape->value_dim > 0)
        engram_state_put_values(job->state, job->layer, job->first, job->n_tokens, next);
    return true;
}

const engram_codec engram_codec_f16 = {
    .kind = {{'E', 'K', 'V', 'F'}, 1, "stored KV"},
    .movable = true,
    .token_size = token_size,
    .encode = encode,
    .decode = decode,
};

const engram_codec engram_codec_exact = {
    .kind = {{'E', 'K', 'V', 'X'}, 1, "stored KV"},
    .token_size = token_size,
    .encode = encode,
    .decode = decode,
};
