/* The kernels that work on tiles. They are plain loops across a strip, which a compiler vectorises
 * for whichever instruction set includes them, without changing any result. */
#ifndef ENGRAM_KV_KERNELS_TILE_H
#define ENGRAM_KV_KERNELS_TILE_H

#include "kv/kernels.h"

#define EACH_LANE(i) for (size_t i = 0; (i) < ENGRAM_STRIP; (i)++)

enum { WORD_BITS = 32 };

static inline uint32_t word_at(const uint8_t *words, size_t i)
{
    uint32_t word;
    memcpy(&word, words + i * sizeof word, sizeof word);
    return word;
}

static inline float level_of(uint32_t code, float middle, float linear, float cubic)
{
    float u = (float)(int32_t)code - middle;
    return u * (linear + cubic * (u * u));
}

static void unpack(const uint8_t *restrict words, size_t dim, const engram_ladder *ladder,
                   const engram_lanes *scales, engram_lanes *restrict out)
{
    uint32_t bits = ladder->bits, mask = (1U << bits) - 1;
    float middle = (float)mask / 2;
    engram_lanes linear, cubic;
    EACH_LANE(i) linear.of[i] = ladder->linear * scales->of[i];
    EACH_LANE(i) cubic.of[i] = ladder->cubic * scales->of[i];

    for (size_t row = 0; row < dim; row++) {
        const uint8_t *low = words + row * bits / WORD_BITS * sizeof(uint32_t[ENGRAM_STRIP]);
        uint32_t shift = (uint32_t)(row * bits % WORD_BITS);
        if (shift + bits <= WORD_BITS) {
            EACH_LANE(i)
            {
                uint32_t code = word_at(low, i) >> shift;
                out[row].of[i] = level_of(code & mask, middle, linear.of[i], cubic.of[i]);
            }
        } else {
            EACH_LANE(i)
            {
                uint32_t high = word_at(low, ENGRAM_STRIP + i) << (WORD_BITS - shift);
                uint32_t code = word_at(low, i) >> shift | high;
                out[row].of[i] = level_of(code & mask, middle, linear.of[i], cubic.of[i]);
            }
        }
    }
}

static inline void one_stage(float *restrict a, float *restrict b)
{
    EACH_LANE(i)
    {
        float sum = a[i] + b[i];
        b[i] = a[i] - b[i];
        a[i] = sum;
    }
}

/* Stores cost more than sums, so stages are taken two at a time. */
static inline void two_stages(float *restrict a, float *restrict b, float *restrict c,
                              float *restrict d)
{
    EACH_LANE(i)
    {
        float ab = a[i] + b[i], a_b = a[i] - b[i], cd = c[i] + d[i], c_d = c[i] - d[i];
        a[i] = ab + cd;
        b[i] = a_b + c_d;
        c[i] = ab - cd;
        d[i] = a_b - c_d;
    }
}

static void hadamard(engram_lanes *rows, size_t n)
{
    size_t run = 1;
    for (; 4 * run <= n; run *= 4)
        for (engram_lanes *group = rows; group < rows + n; group += 4 * run)
            for (engram_lanes *x = group; x < group + run; x++)
                two_stages(x->of, x[run].of, x[2 * run].of, x[3 * run].of);
    for (size_t i = 0; i < n - run; i++) one_stage(rows[i].of, rows[run + i].of);
}

static void mix(const float *matrix, size_t to_stride, size_t from_stride, size_t n,
                const engram_lanes *restrict in, engram_lanes *restrict out)
{
    for (size_t to = 0; to < n; to += 2) {
        engram_lanes even = {0}, odd = {0};
        for (size_t from = 0; from < n; from++) {
            const float *factor = matrix + to * to_stride + from * from_stride;
            EACH_LANE(i) even.of[i] += factor[0] * in[from].of[i];
            EACH_LANE(i) odd.of[i] += factor[to_stride] * in[from].of[i];
        }
        out[to] = even;
        out[to + 1] = odd;
    }
}

static void rescale(engram_lanes *restrict rows, size_t n, const float *gains, const float *offsets)
{
    for (size_t row = 0; row < n; row++) {
        float gain = gains[row], offset = offsets[row];
        EACH_LANE(i) rows[row].of[i] = rows[row].of[i] * gain + offset;
    }
}

static void turn(engram_lanes *restrict first, engram_lanes *restrict second, const float *cosines,
                 const float *sines)
{
    EACH_LANE(i)
    {
        float a = first->of[i], b = second->of[i];
        first->of[i] = a * cosines[i] - b * sines[i];
        second->of[i] = a * sines[i] + b * cosines[i];
    }
}

/* Transposed values are written in more streams than a CPU follows by itself. */
static inline void prefetch_next_strip(const engram_half *out)
{
    uintptr_t ahead = (uintptr_t)out + sizeof(engram_half[2][ENGRAM_STRIP]); /* perhaps too far */
    __builtin_prefetch((const void *)ahead, 1); /* NOLINT(performance-no-int-to-ptr) */
}

#define ENGRAM_TILE_KERNELS unpack, hadamard, mix, rescale, turn

#endif
