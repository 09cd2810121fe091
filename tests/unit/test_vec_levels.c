#include "support.h"

#include "vec/levels.h"

#include <math.h>

#define UNIT 46.5 /* a standard deviation, in levels */

static double density(double x)
{
    return exp(-x * x / 2) / sqrt(2 * M_PI);
}

/* Lloyd and Max's two conditions: a level is the mean of its cell, and cells meet half way. */
static void the_levels_have_converged(void **state)
{
    (void)state;
    for (unsigned bits = 1; bits <= 4; bits *= 2) {
        const engram_levels *levels = engram_levels_get(bits);
        size_t n = 1U << (bits - 1);
        double low = 0, previous = 0;
        for (size_t i = 0; i < n; i++) {
            double high = i + 1 < n ? levels->thresholds[i] : INFINITY;
            double mass = (erf(high / M_SQRT2) - erf(low / M_SQRT2)) / 2;
            double mean = (density(low) - density(high)) / mass;
            assert_true(fabs(levels->of[i] - mean * UNIT) < 0.55);
            assert_true(i == 0 || fabs((previous + mean) / 2 - low) < 2e-4);
            assert_int_equal(levels->of[ENGRAM_VEC_NEGATIVE + i], -levels->of[i]);
            low = high;
            previous = mean;
        }
    }
}

static void rounding_loses_what_theory_says_and_has_no_bias(void **state)
{
    (void)state;
    enum { N = 1 << 17 };
    static float x[N];
    static uint8_t nibbles[N];
    uint64_t seed = 1;
    for (size_t i = 0; i < N; i++) x[i] = 3 * test_gaussian(&seed);

    const double least_errors[] = {[1] = 0.3634, [2] = 0.1175, [4] = 0.009497};
    for (unsigned bits = 1; bits <= 4; bits *= 2) {
        double scale = engram_quantise(x, N, bits, nibbles), xx = 0, xy = 0, yy = 0;
        for (size_t i = 0; i < N; i++) {
            double y = scale * engram_levels_get(bits)->of[nibbles[i]];
            xx += (double)x[i] * x[i];
            xy += x[i] * y;
            yy += y * y;
        }
        assert_true(fabs((1 - xy * xy / (xx * yy)) / least_errors[bits] - 1) < 0.03);
        assert_true(fabs(xy / xx - 1) < 1e-4);
    }
}

static void weights_fill_their_range_and_round_to_the_nearest(void **state)
{
    (void)state;
    const float x[32] = {-254, 100.9F, 101.1F, 0.9F, -1.1F}, zeros[32] = {0};
    int8_t weights[32];
    assert_true(engram_weigh(x, 32, 127, weights) == 2);
    assert_memory_equal(weights, ((int8_t[32]){-127, 50, 51, 0, -1}), sizeof weights);
    assert_true(engram_weigh(zeros, 32, 127, weights) == 0);
    assert_memory_equal(weights, zeros, sizeof weights);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_levels_have_converged),
        cmocka_unit_test(rounding_loses_what_theory_says_and_has_no_bias),
        cmocka_unit_test(weights_fill_their_range_and_round_to_the_nearest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
