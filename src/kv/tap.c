#include "kv/tap.h"

#include "base/number.h"
#include "kv/kernels.h"

#include <stdlib.h>

void engram_caches_of(const engram_geometry *geometry, engram_caches *out)
{
    *out = (engram_caches){0};
    for (size_t i = 0; i < geometry->n_layers; i++) {
        const engram_layer *layer = &geometry->layers[i];
        out->widths[ENGRAM_KEYS][layer->depth] = engram_key_width(layer);
        out->widths[ENGRAM_VALUES][layer->depth] = engram_content_width(layer);
        out->sliding[layer->depth] = layer->sliding;
        out->n_layers = layer->depth + 1;
    }
}

void engram_tap_add(engram_tap *tap, const engram_caches *caches, size_t layer)
{
    tap->recurrent = caches->recurrent;
    tap->offsets[layer] = tap->width;
    tap->widths[layer] = caches->widths[tap->side][layer];
    tap->width += tap->widths[layer];
    tap->last_layer = engram_max(tap->last_layer, layer);
}

static void add_share(const float *row, size_t width, size_t n_tokens, float *mean)
{
    float share = 1 / (float)n_tokens;
    for (size_t i = 0; i < width; i++) mean[i] += share * row[i];
}

bool engram_tap_state(const engram_tap *tap, const engram_state *state, float *mean)
{
    const engram_kv_kernels *kernels = engram_kv_kernels_get();
    engram_half *values = calloc(tap->width, sizeof *values);
    float *row = calloc(tap->width, sizeof *row);
    bool ok = values && row;
    memset(mean, 0, tap->width * sizeof *mean);
    for (size_t i = 0; ok && i < state->geometry->n_layers; i++) {
        const engram_layer *layer = &state->geometry->layers[i];
        size_t width = tap->widths[layer->depth];
        bool keys = tap->side == ENGRAM_KEYS || layer->value_dim == 0;
        for (size_t token = 0; width > 0 && token < state->n_tokens; token++) {
            if (!keys) engram_state_get_values(state, i, token, values);
            kernels->widen(keys ? engram_state_keys(state, i, token) : values, width, row);
            add_share(row, width, state->n_tokens, mean + tap->offsets[layer->depth]);
        }
    }
    free(values);
    free(row);
    return ok;
}

void engram_tap_queries(const engram_tap *tap, const engram_geometry *geometry,
                        const engram_queries *queries, float *mean)
{
    memset(mean, 0, tap->width * sizeof *mean);
    for (size_t i = 0; i < geometry->n_layers; i++) {
        size_t depth = geometry->layers[i].depth, width = tap->widths[depth];
        for (size_t token = 0; width > 0 && token < queries->n_tokens; token++)
            add_share(queries->values[i] + token * width, width, queries->n_tokens,
                      mean + tap->offsets[depth]);
    }
}
