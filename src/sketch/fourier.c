#include "sketch/fourier.h"

#include "sketch/linear.h"

#include <math.h>

enum { MAX_DIM = 65536 };

/* The layers from `first` on that are like it. */
static void add_section(engram_recipe *recipe, const engram_caches *caches, size_t first,
                        size_t end)
{
    const size_t *widths = caches->widths[ENGRAM_KEYS];
    engram_section *section = &recipe->sections[recipe->n_sections++];
    section->width = widths[first];
    for (size_t i = first; i < end; i++) {
        if (widths[i] != widths[first] || caches->sliding[i] != caches->sliding[first]) continue;
        engram_tap_add(&recipe->tap, caches, i);
        section->n_layers++;
    }
    recipe->space.dim += section->width * (size_t)__builtin_popcount(recipe->kind.bins);
}

engram_status engram_fourier_plan(engram_recipe *recipe, const engram_caches *caches,
                                  engram_error *err)
{
    const engram_print_kind *kind = &recipe->kind;
    size_t end = kind->banded ? kind->last_layer + 1 : caches->n_layers;
    recipe->tap.side = ENGRAM_KEYS;
    if (caches->n_layers == 0) return ENGRAM_OK;
    if (end > caches->n_layers)
        return engram_fail(err, ENGRAM_ERR_INVALID, "%s: this model's layers are 0-%zu", kind->name,
                           caches->n_layers - 1);

    for (int sliding = false; sliding <= true; sliding++)
        for (size_t i = kind->first_layer; i < end; i++)
            if (caches->sliding[i] == sliding && caches->widths[ENGRAM_KEYS][i] > 0 &&
                recipe->tap.widths[i] == 0)
                add_section(recipe, caches, i, end);
    if (recipe->space.dim <= MAX_DIM) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_LIMIT, "%s: %zu dimensions are more than the limit of %d",
                       kind->name, recipe->space.dim, MAX_DIM);
}

static void take_bin(const engram_section *section, const float *keys, const float *weights,
                     size_t bin, float *out)
{
    float cosines[ENGRAM_MAX_LAYERS], sines[ENGRAM_MAX_LAYERS];
    for (size_t l = 0; l < section->n_layers; l++) {
        float angle = 2 * (float)M_PI * (float)(bin * l) / (float)section->n_layers;
        cosines[l] = weights[l] * cosf(angle);
        sines[l] = weights[l] * sinf(angle);
    }
    for (size_t i = 0; i < section->width; i++) {
        float real = 0, imaginary = 0;
        for (size_t l = 0; l < section->n_layers; l++) {
            real += cosines[l] * keys[l * section->width + i];
            imaginary += sines[l] * keys[l * section->width + i];
        }
        out[i] = hypotf(real, imaginary);
    }
    engram_vector_normalise(out, section->width);
}

/* Version 2 first scales each layer to length 1. */
static float weight_of(const float *layer, size_t width, unsigned version)
{
    float length = version == 1 ? 1 : sqrtf(engram_vector_dot(layer, layer, width));
    return isnormal(length) ? 1 / length : 0;
}

void engram_fourier_apply(const engram_recipe *recipe, const float *mean, float *out)
{
    for (size_t s = 0; s < recipe->n_sections; s++) {
        const engram_section *section = &recipe->sections[s];
        float weights[ENGRAM_MAX_LAYERS];
        for (size_t l = 0; l < section->n_layers; l++)
            weights[l] = weight_of(mean + l * section->width, section->width, recipe->kind.version);
        for (size_t bin = 0; bin < ENGRAM_N_BINS; bin++) {
            if (!(recipe->kind.bins >> bin & 1)) continue;
            take_bin(section, mean, weights, bin, out);
            out += section->width;
        }
        mean += section->n_layers * section->width;
    }
}
