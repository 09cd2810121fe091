#include "vec/quantiser.h"

#include "base/number.h"
#include "vec/levels.h"

#include <stdbool.h>
#include <string.h>

/* Two products of a level and a weight must fit 16 bits, for AVX2: 2 * 255 * 63 < 2^15. */
enum { BITS = 4, MAX_WEIGHT = 63 };

static unsigned ascending(unsigned nibble)
{
    return nibble & ENGRAM_VEC_NEGATIVE ? 15 - nibble : 8 + nibble;
}

void engram_quantiser_levels(uint8_t levels[16])
{
    const int8_t *level_of = engram_levels_get(BITS)->of;
    for (unsigned nibble = 0; nibble < 16; nibble++)
        levels[ascending(nibble)] = (uint8_t)(level_of[nibble] + ENGRAM_VEC_LEVEL_OFFSET);
}

void engram_quantiser_init(engram_quantiser *q, size_t dim, uint64_t seed)
{
    q->dim = dim;
    q->padded = engram_pad(dim, ENGRAM_VEC_PADDING);
    engram_rotation_draw(q->rotation, q->padded, &seed);
}

/* Returns false for a vector too small, too large or not finite. */
static bool rotate(const engram_quantiser *q, const float *vector, float *out)
{
    float padded[ENGRAM_VEC_MAX_DIM] = {0};
    memcpy(padded, vector, q->dim * sizeof *vector);
    engram_rotate(q->rotation, q->padded, padded, out);
    double energy = engram_dot(vector, vector, q->dim);
    return energy > 1e-30 && energy < 1e30;
}

float engram_quantiser_encode(const engram_quantiser *q, const float *vector, uint8_t *code)
{
    float x[ENGRAM_VEC_MAX_DIM];
    memset(code, 0, q->padded / 2);
    if (!rotate(q, vector, x)) return 0;

    uint8_t nibbles[ENGRAM_VEC_MAX_DIM];
    float scale = engram_quantise(x, q->padded, BITS, nibbles);
    for (size_t i = 0; i < q->padded; i++)
        code[i / 2] |= (uint8_t)(ascending(nibbles[i]) << i % 2 * 4);
    return scale;
}

void engram_quantiser_query(const engram_quantiser *q, const float *vector, engram_vec_query *out)
{
    float x[ENGRAM_VEC_MAX_DIM];
    *out = (engram_vec_query){0};
    if (!rotate(q, vector, x)) return;

    int8_t weights[ENGRAM_VEC_MAX_DIM];
    out->scale = engram_weigh(x, q->padded, MAX_WEIGHT, weights);
    for (size_t i = 0; i < q->padded; i++) {
        out->weights[i / 8 * 8 + i % 2 * 4 + i % 8 / 2] = weights[i];
        out->bias += weights[i] * ENGRAM_VEC_LEVEL_OFFSET;
    }
}
