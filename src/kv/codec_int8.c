/* A layer is its keys as row[token][head], RoPE undone, then its values likewise. A row is an f16
 * scale and an int8 for each dimension. */
#include "kv/piece.h"

#include "base/number.h"
#include "kv/heads.h"
#include "kv/kernels.h"

#include <math.h>
#include <stdlib.h>

/* Values are decoded this many tokens at a time, to be transposed while they are still in cache. */
enum { STRIP = 32 };

/* Its product with 127 is the largest that stays finite as f16. */
#define MAX_SCALE 515.5F

static uint8_t *put_row(uint8_t *out, const float *row, size_t dim)
{
    /* As integers, magnitudes compare in vector lanes, and NaN is simply the largest. */
    uint32_t largest = 0;
    for (size_t i = 0; i < dim; i++) {
        uint32_t magnitude = engram_float_bits(fabsf(row[i]));
        largest = magnitude > largest ? magnitude : largest;
    }
    float step = fminf(engram_float_from_bits(largest) / INT8_MAX, MAX_SCALE);
    engram_half scale = engram_half_from_float(step);
    memcpy(out, &scale, sizeof scale);

    int8_t *codes = (int8_t *)out + sizeof scale;
    float inverse = scale ? 1 / engram_half_to_float(scale) : 0;
    for (size_t i = 0; i < dim; i++) {
        float code = row[i] * inverse;
        code = code < INT8_MAX ? code : INT8_MAX;
        code = code > -INT8_MAX ? code : -INT8_MAX;
        codes[i] = (int8_t)engram_round(code);
    }
    return out + sizeof scale + dim;
}

static const uint8_t *get_row(const engram_kv_kernels *kernels, const uint8_t *in, size_t dim,
                              float *row)
{
    engram_half scale;
    memcpy(&scale, in, sizeof scale);
    kernels->dequantise((const int8_t *)in + sizeof scale, dim, engram_half_to_float(scale), row);
    return in + sizeof scale + dim;
}

static size_t token_size(const engram_codec *codec, const engram_geometry *geometry, size_t layer)
{
    (void)codec;
    const engram_layer *shape = &geometry->layers[layer];
    size_t n_rows = shape->value_dim > 0 ? 2 * shape->n_kv_heads : shape->n_kv_heads;
    return engram_layer_width(shape) + n_rows * sizeof(engram_half);
}

static bool encode(const engram_layer_job *job, uint8_t *out)
{
    const engram_kv_kernels *kernels = engram_kv_kernels_get();
    const engram_state *state = job->state;
    size_t layer = job->layer;
    const engram_layer *shape = &state->geometry->layers[layer];
    engram_half *values = calloc(engram_value_width(shape) + 1, sizeof *values);
    if (!values) return false;

    float row[ENGRAM_MAX_HEAD_DIM];
    for (size_t token = 0; token < state->n_tokens; token++) {
        const engram_half *keys = engram_state_keys(state, layer, token);
        for (size_t head = 0; head < shape->n_kv_heads; head++) {
            kernels->widen(keys + head * shape->key_dim, shape->key_dim, row);
            engram_rotor_turn(job->rotor, layer, token, row);
            out = put_row(out, row, shape->key_dim);
        }
    }
    for (size_t token = 0; shape->value_dim > 0 && token < state->n_tokens; token++) {
        engram_state_get_values(state, layer, token, values);
        for (size_t head = 0; head < shape->n_kv_heads; head++) {
            kernels->widen(values + head * shape->value_dim, shape->value_dim, row);
            out = put_row(out, row, shape->value_dim);
        }
    }
    free(values);
    return true;
}

static bool decode(const engram_layer_job *job, const uint8_t *in, size_t size)
{
    (void)size;
    const engram_kv_kernels *kernels = engram_kv_kernels_get();
    const engram_state *state = job->state;
    size_t layer = job->layer, first = job->first, n_tokens = job->n_tokens;
    const engram_layer *shape = &state->geometry->layers[layer];
    engram_half *strip = malloc((STRIP * engram_value_width(shape) + 1) * sizeof *strip);
    if (!strip) return false;

    float row[ENGRAM_MAX_HEAD_DIM];
    for (size_t token = first; token < first + n_tokens; token++) {
        engram_half *keys = engram_state_keys(state, layer, token);
        for (size_t head = 0; head < shape->n_kv_heads; head++) {
            in = get_row(kernels, in, shape->key_dim, row);
            engram_rotor_turn(job->rotor, layer, token, row);
            kernels->narrow(row, shape->key_dim, keys + head * shape->key_dim);
        }
    }
    for (size_t done = 0; shape->value_dim > 0 && done < n_tokens; done += STRIP) {
        size_t n = engram_min(STRIP, n_tokens - done);
        for (size_t i = 0; i < n * shape->n_kv_heads; i++) {
            in = get_row(kernels, in, shape->value_dim, row);
            kernels->narrow(row, shape->value_dim, strip + i * shape->value_dim);
        }
        engram_state_put_values(state, layer, first + done, n, strip);
    }
    free(strip);
    return true;
}

const engram_codec engram_codec_int8 = {
    .kind = {{'E', 'K', 'V', '8'}, 1, "stored KV"},
    .movable = true,
    .token_size = token_size,
    .encode = encode,
    .decode = decode,
};
