#include "vec/quantiser.h"

#include "base/number.h"
#include "base/random.h"

#include <math.h>
#include <string.h>

/* Two products of a level and a weight must fit 16 bits, for AVX2: 2 * 255 * 63 < 2^15. */
#define MAX_WEIGHT 63.0F

/* The converged Lloyd-Max levels of a standard normal, scaled so that the largest is 127. */
const uint8_t engram_vec_levels[16] = {1,   32,  53,  70,  84,  97,  110, 122,
                                       134, 146, 159, 172, 186, 203, 224, 255};

/* Midpoints between the positive levels, before scaling. */
static const float thresholds[7] = {0.2582F, 0.5224F, 0.7996F, 1.0993F, 1.4371F, 1.8435F, 2.4008F};

void engram_quantiser_init(engram_quantiser *q, size_t dim, uint64_t seed)
{
    q->dim = dim;
    q->padded = engram_groups(dim, ENGRAM_VEC_PADDING) * ENGRAM_VEC_PADDING;
    for (size_t i = 0; i < q->padded; i++) q->source[i] = (uint8_t)i;
    for (size_t n = q->padded; n > 1; n--) {
        size_t chosen = engram_random(&seed) % n;
        uint8_t last = q->source[n - 1];
        q->source[n - 1] = q->source[chosen];
        q->source[chosen] = last;
    }
    for (size_t i = 0; i < q->padded; i++) q->sign[i] = engram_random(&seed) & 1 ? 1.0F : -1.0F;
}

/* The orthonormal Walsh-Hadamard transform; n is a power of two. */
static void hadamard(float *x, size_t n)
{
    for (size_t half = 1; half < n; half *= 2) {
        for (float *pair = x; pair < x + n; pair += 2 * half) {
            for (size_t i = 0; i < half; i++) {
                float a = pair[i], b = pair[i + half];
                pair[i] = a + b;
                pair[i + half] = a - b;
            }
        }
    }
    float norm = 1 / sqrtf((float)n);
    for (size_t i = 0; i < n; i++) x[i] *= norm;
}

/* Returns the squared length, or 0 for a vector too small, too large or not finite. */
static float rotate(const engram_quantiser *q, const float *vector, float *out)
{
    float energy = 0;
    for (size_t i = 0; i < q->padded; i++) {
        out[i] = q->source[i] < q->dim ? vector[q->source[i]] * q->sign[i] : 0;
        energy += out[i] * out[i];
    }
    for (size_t block = ENGRAM_VEC_MAX_DIM, done = 0; done < q->padded; block /= 2) {
        if (block > q->padded - done) continue;
        hadamard(out + done, block);
        done += block;
    }
    return energy > 1e-30F && energy < 1e30F ? energy : 0;
}

static unsigned nearest_level(float x)
{
    unsigned above = 0;
    for (size_t i = 0; i < 7; i++) above += fabsf(x) > thresholds[i];
    return x < 0 ? 7 - above : 8 + above;
}

float engram_quantiser_encode(const engram_quantiser *q, const float *vector, uint8_t *code)
{
    float x[ENGRAM_VEC_MAX_DIM] = {0};
    float energy = rotate(q, vector, x);
    memset(code, 0, q->padded / 2);
    if (energy == 0) return 0;

    float to_unit_variance = sqrtf((float)q->padded / energy), overlap = 0;
    for (size_t i = 0; i < q->padded; i++) {
        unsigned level = nearest_level(x[i] * to_unit_variance);
        code[i / 2] |= (uint8_t)(level << i % 2 * 4);
        overlap += x[i] * (float)(engram_vec_levels[level] - ENGRAM_VEC_LEVEL_OFFSET);
    }
    return energy / overlap;
}

void engram_quantiser_query(const engram_quantiser *q, const float *vector, engram_vec_query *out)
{
    float x[ENGRAM_VEC_MAX_DIM] = {0}, largest = 0;
    *out = (engram_vec_query){0};
    if (rotate(q, vector, x) == 0) return;

    for (size_t i = 0; i < q->padded; i++) largest = fabsf(x[i]) > largest ? fabsf(x[i]) : largest;
    out->scale = largest / MAX_WEIGHT;
    for (size_t i = 0; i < q->padded; i++) {
        int8_t weight = (int8_t)engram_round(x[i] / out->scale);
        out->weights[i / 8 * 8 + i % 2 * 4 + i % 8 / 2] = weight;
        out->bias += weight * ENGRAM_VEC_LEVEL_OFFSET;
    }
}
