#include "support.h"

#include "kv/entropy.h"

#include <math.h>

enum { N_CHANNELS = 7, N_ROWS = 2000 };

static int32_t numbers[N_ROWS][N_CHANNELS];

static void start(uint32_t *activities, float deviation)
{
    for (size_t i = 0; i < N_CHANNELS; i++) activities[i] = engram_activity_of(deviation);
}

/* Returns the bits that a number took. */
static double round_trip(float expected_deviation)
{
    uint32_t activities[N_CHANNELS];
    engram_buffer notes = {0}, bytes = {0};
    start(activities, expected_deviation);
    for (size_t i = 0; i < N_ROWS; i++)
        engram_entropy_note(&notes, numbers[i], activities, N_CHANNELS);
    engram_entropy_write(&notes, &bytes);
    require(!bytes.failed);

    engram_entropy_reader r = engram_entropy_open(bytes.data, bytes.size);
    start(activities, expected_deviation);
    for (size_t i = 0; i < N_ROWS; i++) {
        int32_t got[N_CHANNELS];
        engram_entropy_read(&r, got, activities, N_CHANNELS);
        assert_memory_equal(got, numbers[i], sizeof got);
    }
    assert_ptr_equal(r.next, r.end);
    double bits = (double)bytes.size * 8 / N_ROWS / N_CHANNELS;
    engram_buffer_free(&notes);
    engram_buffer_free(&bytes);
    return bits;
}

static double entropy(double deviation)
{
    double bits = 0, scale = 1 / (deviation * sqrt(2));
    for (int n = -ENGRAM_ENTROPY_MAX; n <= ENGRAM_ENTROPY_MAX; n++) {
        double p = (erf((n + 0.5) * scale) - erf((n - 0.5) * scale)) / 2;
        if (p > 0) bits -= p * log2(p);
    }
    return bits;
}

static void gaussians_take_little_more_than_their_entropy(void **state)
{
    (void)state;
    const float deviations[] = {0.05F, 0.25F, 0.4F, 1, 3, 7, 50, 2000};
    uint64_t seed = 1;
    for (size_t d = 0; d < ENGRAM_COUNT(deviations); d++) {
        for (size_t i = 0; i < N_ROWS; i++)
            for (size_t j = 0; j < N_CHANNELS; j++)
                numbers[i][j] = (int32_t)lrintf(deviations[d] * test_gaussian(&seed));
        assert_true(round_trip(deviations[d]) < entropy(deviations[d]) + 0.08);
    }
}

static void any_numbers_come_back_whatever_was_expected(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (int round = 0; round < 20; round++) {
        for (size_t i = 0; i < N_ROWS; i++) {
            for (size_t j = 0; j < N_CHANNELS; j++) {
                int32_t size = ENGRAM_ENTROPY_MAX >> engram_random(&seed) % (1 + 5 * j);
                numbers[i][j] = engram_random(&seed) % 2 ? size : -size;
                if (i / 300 % 2) numbers[i][j] = 0;
            }
        }
        round_trip(ldexpf(1, 2 * round - 20));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gaussians_take_little_more_than_their_entropy),
        cmocka_unit_test(any_numbers_come_back_whatever_was_expected),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
