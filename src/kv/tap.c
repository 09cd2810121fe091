#include "kv/tap.h"

#include "base/number.h"
#include "kv/kernels.h"

#include <stdlib.h>

void engram_caches_of(const engram_geometry *geometry, engram_caches *out)
{
    *out = (engram_caches){.n_layers = geometry->n_layers};
    for (size_t i = 0; i < geometry->n_layers; i++) {
        out->widths[ENGRAM_KEYS][i] = engram_key_width(&geometry->layers[i]);
        out->widths[ENGRAM_VALUES][i] = engram_value_width(&geometry->layers[i]);
    }
}

void engram_tap_add(engram_tap *tap, const engram_caches *caches, size_t layer)
{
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
    for (size_t layer = 0; ok && layer <= tap->last_layer; layer++) {
        size_t width = tap->widths[layer];
        for (size_t token = 0; width > 0 && token < state->n_tokens; token++) {
            bool keys = tap->side == ENGRAM_KEYS;
            if (!keys) engram_state_get_values(state, layer, token, values);
            kernels->widen(keys ? engram_state_keys(state, layer, token) : values, width, row);
            add_share(row, width, state->n_tokens, mean + tap->offsets[layer]);
        }
    }
    free(values);
    free(row);
    return ok;
}

void engram_tap_queries(const engram_tap *tap, const engram_queries *queries, float *mean)
{
    memset(mean, 0, tap->width * sizeof *mean);
    for (size_t layer = 0; layer <= tap->last_layer; layer++) {
        size_t width = tap->widths[layer];
        for (size_t token = 0; width > 0 && token < queries->n_tokens; token++)
            add_share(queries->values[layer] + token * width, width, queries->n_tokens,
                      mean + tap->offsets[layer]);
    }
}
