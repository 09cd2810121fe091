#include "vec/rotation.h"

#include "base/half.h"
#include "base/random.h"

#include <math.h>

#define NEGATED 0x80000000U

void engram_rotation_draw(uint32_t *rotation, size_t n, uint64_t *seed)
{
    for (size_t i = 0; i < n; i++) rotation[i] = (uint32_t)i;
    for (size_t left = n; left > 1; left--) {
        size_t chosen = engram_random(seed) % left;
        uint32_t last = rotation[left - 1];
        rotation[left - 1] = rotation[chosen];
        rotation[chosen] = last;
    }
    for (size_t i = 0; i < n; i++) rotation[i] |= engram_random(seed) & 1 ? 0 : NEGATED;
}

/* Two stages of the transform in one pass, over groups of four runs. */
static inline void two_stages(float *x, size_t n, size_t run)
{
    for (float *group = x; group < x + n; group += 4 * run) {
        float *restrict a = group, *restrict b = a + run, *restrict c = b + run,
                        *restrict d = c + run;
        for (size_t i = 0; i < run; i++) {
            float ab = a[i] + b[i], a_b = a[i] - b[i], cd = c[i] + d[i], c_d = c[i] - d[i];
            a[i] = ab + cd;
            b[i] = a_b + c_d;
            c[i] = ab - cd;
            d[i] = a_b - c_d;
        }
    }
}

/* The orthonormal Walsh-Hadamard transform; n is a power of two, at least 16. */
static void hadamard(float *x, size_t n)
{
    two_stages(x, n, 1); /* short runs vectorise only when their length is a constant */
    two_stages(x, n, 4);
    size_t run = 16;
    for (; 4 * run <= n; run *= 4) two_stages(x, n, run);
    for (size_t i = 0; i < n - run; i++) {
        float a = x[i], b = x[run + i];
        x[i] = a + b;
        x[run + i] = a - b;
    }
    float norm = 1 / sqrtf((float)n);
    for (size_t i = 0; i < n; i++) x[i] *= norm;
}

void engram_rotate(const uint32_t *rotation, size_t n, const float *restrict in,
                   float *restrict out)
{
    for (size_t i = 0; i < n; i++)
        out[i] = engram_float_from_bits(engram_float_bits(in[rotation[i] & ~NEGATED]) ^
                                        (rotation[i] & NEGATED));
    for (size_t block = NEGATED; block >= ENGRAM_VEC_PADDING; block /= 2) {
        if (!(n & block)) continue;
        hadamard(out, block);
        out += block;
    }
}

double engram_dot(const float *a, const float *b, size_t n)
{
    enum { LANES = 8 };
    double lanes[LANES] = {0}, sum = 0;
    size_t whole = n - n % LANES;
    for (size_t i = 0; i < whole; i += LANES)
        for (size_t j = 0; j < LANES; j++) lanes[j] += (double)a[i + j] * b[i + j];
    for (size_t i = whole; i < n; i++) sum += (double)a[i] * b[i];
    for (size_t j = 0; j < LANES; j++) sum += lanes[j];
    return sum;
}
