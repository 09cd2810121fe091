/* A small geometry and KV to fill it, for tests and fuzzers that need no model. The golden files
 * were made from these, so they cannot change. */
#ifndef ENGRAM_TESTS_SYNTHETIC_H
#define ENGRAM_TESTS_SYNTHETIC_H

#include "base/random.h"
#include "kv/state.h"

/* Two unlike layers: one pairs neighbours, and the other pairs halves of a part of the head. */
static inline const engram_geometry *synthetic_geometry(void)
{
    static const engram_geometry geometry = {
        .n_layers = 2,
        .layers = {{4, 2, 20, 12, 0, 0.25F}, {2, 1, 36, 36, 1, 0.125F, 1}},
        .n_ropes = 2,
        .ropes =
            {{10, 0, false, 1, {1, 0.3F, 0.1F, 0.03F, 0.01F, 1e-3F, 3e-4F, 1e-4F, 3e-5F, 1e-5F}},
             {4, 0, true, 1.125F, {0.5F, 0.05F, 1e-3F, 1e-4F}}},
    };
    return &geometry;
}

/* A multiple of 1/256 in [-2, 2), which f16 holds exactly. */
static inline float synthetic_number(uint64_t *seed)
{
    return (float)(engram_random(seed) % 1024) / 256 - 2;
}

static inline engram_status synthetic_state(engram_state *state, size_t n_tokens, bool transposed,
                                            uint64_t seed)
{
    const engram_geometry *geometry = synthetic_geometry();
    engram_status st = engram_state_create(state, geometry, n_tokens, transposed, NULL);
    for (size_t layer = 0; st == ENGRAM_OK && layer < geometry->n_layers; layer++) {
        for (size_t token = 0; token < n_tokens; token++) {
            engram_half *keys = engram_state_keys(state, layer, token), values[36] = {0};
            for (size_t i = 0; i < engram_key_width(&geometry->layers[layer]); i++)
                keys[i] = engram_half_from_float(synthetic_number(&seed));
            for (size_t i = 0; i < engram_value_width(&geometry->layers[layer]); i++)
                values[i] = engram_half_from_float(synthetic_number(&seed));
            engram_state_put_values(state, layer, token, 1, values);
        }
    }
    return st;
}

/* Takes over the bytes, even on failure. */
static inline engram_status synthetic_parse(engram_state *state, const engram_geometry *geometry,
                                            uint8_t *bytes, size_t size, engram_error *err)
{
    engram_image image;
    *state = (engram_state){0};
    engram_status st = engram_image_adopt(&image, bytes, size, err);
    if (st == ENGRAM_OK) st = engram_state_adopt(state, geometry, &image, err);
    engram_image_free(&image);
    return st;
}

#endif
