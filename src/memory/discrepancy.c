#include "memory/discrepancy.h"

#include "sketch/linear.h"
#include "sketch/vector.h"

#include <float.h>
#include <math.h>

static float sound(double discrepancy)
{
    return discrepancy <= FLT_MAX ? (float)discrepancy : INFINITY;
}

static double number_at(const engram_state *state, size_t layer, bool keys, size_t token, size_t i)
{
    return engram_half_to_float(keys ? engram_state_keys(state, layer, token)[i]
                                     : engram_state_value(state, layer, token, i));
}

/* Returns whether the layer has that side. */
static bool add_side(const engram_state *truth, const engram_state *claim, size_t layer, bool keys,
                     float *out)
{
    const engram_layer *shape = &truth->geometry->layers[layer];
    size_t width = keys ? engram_key_width(shape) : engram_value_width(shape);
    double power = FLT_MIN;
    for (size_t token = 0; token < truth->n_tokens; token++)
        for (size_t i = 0; i < width; i++)
            power += pow(number_at(truth, layer, keys, token, i), 2) / (double)truth->n_tokens;
    for (size_t token = 0; token < truth->n_tokens; token++) {
        double error = 0;
        for (size_t i = 0; i < width; i++)
            error += pow(number_at(truth, layer, keys, token, i) -
                             number_at(claim, layer, keys, token, i),
                         2);
        out[token] += sound(error / power);
    }
    return width > 0;
}

void engram_kv_discrepancy(const engram_state *truth, const engram_state *claim, float *out)
{
    size_t n_sides = 0;
    memset(out, 0, truth->n_tokens * sizeof *out);
    for (size_t side = 0; side < 2 * truth->geometry->n_layers; side++)
        n_sides += add_side(truth, claim, side / 2, side % 2, out);
    for (size_t token = 0; token < truth->n_tokens; token++) out[token] /= (float)n_sides;
}

static double code_at(const uint8_t *row, size_t i, const uint8_t *levels)
{
    engram_half scale;
    memcpy(&scale, row, sizeof scale);
    int level = levels[row[sizeof scale + i / 2] >> 4 * (i % 2) & 15] - ENGRAM_VEC_LEVEL_OFFSET;
    return (double)engram_half_to_float(scale) * level;
}

float engram_codes_discrepancy(const engram_token_index *index, size_t n_tokens,
                               const engram_buffer *truth, const engram_buffer *claim)
{
    uint8_t levels[16];
    engram_quantiser_levels(levels);
    double power = FLT_MIN, worst = 0;
    for (size_t token = 0; token < n_tokens; token++) {
        double error = 0;
        /* The tables end the entry, so they are found from behind. */
        for (size_t table = index->n_tables, start = truth->size; table-- > 0;) {
            size_t padded = index->tables[table].padded;
            start -= n_tokens * engram_row_size(padded);
            size_t at = start + token * engram_row_size(padded);
            for (size_t i = 0; i < padded; i++) {
                double real = code_at((const uint8_t *)truth->data + at, i, levels);
                power += real * real / (double)n_tokens;
                error += pow(real - code_at((const uint8_t *)claim->data + at, i, levels), 2);
            }
        }
        worst = fmax(worst, sound(error));
    }
    return sound(worst / power);
}

float engram_print_discrepancy(float *truth, float *claim, size_t dim)
{
    engram_vector_normalise(truth, dim);
    engram_vector_normalise(claim, dim);
    engram_vector_add(claim, -1, truth, dim);
    return sound(engram_vector_dot(claim, claim, dim));
}
