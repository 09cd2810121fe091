#include "vec/levels.h"

#include "base/half.h"
#include "base/number.h"
#include "vec/rotation.h"

#include <math.h>
#include <string.h>

const engram_levels *engram_levels_get(unsigned bits)
{
    /* The noise includes what a sieve adds by rounding its weights. */
    static const engram_levels levels[] = {
        {{37, 0, 0, 0, 0, 0, 0, 0, -37}, {0}, 37.0F, 4.0F},
        {{21, 70, 0, 0, 0, 0, 0, 0, -21, -70}, {0.9816F}, 51.3F, 27.5F},
        {{6, 18, 31, 44, 58, 75, 96, 127, -6, -18, -31, -44, -58, -75, -96, -127},
         {0.2582F, 0.5224F, 0.7996F, 1.0993F, 1.4371F, 1.8435F, 2.4008F},
         57.7F,
         35.0F},
    };
    return &levels[bits / 2];
}

float engram_quantise(const float *x, size_t n, unsigned bits, uint8_t *nibbles)
{
    enum { RUN = ENGRAM_VEC_PADDING };
    double energy = engram_dot(x, x, n);
    if (!(energy > 1e-60 && energy < 1e60)) {
        memset(nibbles, 0, n);
        return 0;
    }

    const engram_levels *levels = engram_levels_get(bits);
    float to_unit_variance = (float)sqrt((double)n / energy), overlaps[RUN] = {0};
    for (size_t at = 0; at < n; at += RUN) {
        float sizes[RUN];
        int32_t chosen[RUN], level[RUN];
        for (size_t i = 0; i < RUN; i++) {
            sizes[i] = fabsf(x[at + i]) * to_unit_variance;
            chosen[i] = x[at + i] < 0 ? ENGRAM_VEC_NEGATIVE : 0;
            level[i] = (uint8_t)levels->of[0];
        }
        for (size_t step = 0; step + 1 < 1U << (bits - 1); step++) {
            int32_t rise = levels->of[step + 1] - levels->of[step];
            for (size_t i = 0; i < RUN; i++) {
                int32_t above = -(sizes[i] > levels->thresholds[step]);
                chosen[i] -= above;
                level[i] += above & rise;
            }
        }
        for (size_t i = 0; i < RUN; i++) overlaps[i] += sizes[i] * (float)level[i];
        for (size_t i = 0; i < RUN; i++) nibbles[at + i] = (uint8_t)chosen[i];
    }
    double overlap = 0;
    for (size_t i = 0; i < RUN; i++) overlap += overlaps[i];
    return (float)(energy * to_unit_variance / overlap);
}

float engram_weigh(const float *x, size_t n, int largest, int8_t *weights)
{
    /* Sizes order as their bits do, and a maximum of integers vectorises. */
    int32_t most = 0;
    for (size_t i = 0; i < n; i++) {
        int32_t size = (int32_t)engram_float_bits(fabsf(x[i]));
        most = size > most ? size : most;
    }
    float scale = engram_float_from_bits((uint32_t)most) / (float)largest;
    if (!isnormal(scale)) {
        memset(weights, 0, n);
        return 0;
    }
    for (size_t i = 0; i < n; i++) weights[i] = (int8_t)engram_round(x[i] / scale);
    return scale;
}
