#include "model/numbers.h"

#include "base/number.h"
#include "kv/kernels.h"

#include <ggml.h>
#include <math.h>
#include <stdlib.h>

void engram_row_widen(engram_row_format format, const void *row, float *numbers)
{
    size_t width = engram_row_width(format);
    if (format.type == GGML_TYPE_F32)
        memcpy(numbers, row, format.size);
    else if (format.type == GGML_TYPE_F16)
        engram_kv_kernels_get()->widen(row, width, numbers);
    else
        ggml_get_type_traits((enum ggml_type)format.type)->to_float(row, numbers, (int64_t)width);
}

void engram_row_narrow(engram_row_format format, const float *numbers, void *row)
{
    size_t width = engram_row_width(format);
    if (format.type == GGML_TYPE_F16)
        engram_kv_kernels_get()->narrow(numbers, width, row);
    else
        ggml_quantize_chunk((enum ggml_type)format.type, numbers, row, 0, 1, (int64_t)width, NULL);
}

static size_t widest_row(const engram_bank_shape *shape)
{
    size_t widest = 0;
    for (size_t side = 0; side < shape->n_sides; side++)
        for (size_t layer = 0; layer < shape->n_layers; layer++)
            widest = engram_max(widest, engram_row_width(shape->rows[side][layer]));
    return widest;
}

/* `scratch` has room for three rows of floats. */
static double row_distance(const engram_bank *banks[2], engram_side side, size_t layer,
                           size_t position, float *scratch)
{
    engram_row_format format = banks[0]->shape.rows[side][layer];
    size_t width = engram_row_width(format);
    for (size_t i = 0; i < 2; i++) {
        engram_bank_get(banks[i], side, layer, position, scratch + 2 * width);
        engram_row_widen(format, scratch + 2 * width, scratch + i * width);
    }
    double difference = 0, energy = 0;
    for (size_t i = 0; i < width; i++) {
        double x = scratch[i], gap = x - scratch[width + i];
        difference += gap * gap;
        energy += x * x;
    }
    return difference == 0 ? 0 : sqrt(difference / energy);
}

bool engram_bank_distance(const engram_bank *a, const engram_bank *b, double *out)
{
    float *scratch = calloc(3 * widest_row(&a->shape) + 1, sizeof *scratch);
    if (!scratch) return false;
    size_t first = engram_max(a->first_position, b->first_position);
    size_t end = engram_min(engram_bank_end(a), engram_bank_end(b)), n_layers = a->shape.n_layers;
    *out = first < end ? 0 : INFINITY;
    for (size_t position = first; position < end; position++) {
        for (engram_side side = 0; side < a->shape.n_sides; side++) {
            double mean = 0;
            for (size_t layer = 0; layer < n_layers; layer++)
                mean +=
                    row_distance((const engram_bank *[]){a, b}, side, layer, position, scratch) /
                    (double)n_layers;
            *out = isnan(mean) ? INFINITY : fmax(*out, mean);
        }
    }
    free(scratch);
    return true;
}
