/* The field of passages, and the adding up of their signals. */
#include "support.h"

#include "recall/rank.h"

#include <math.h>

enum { N = 5 };

static engram_field field_of(const int64_t *ids, size_t n)
{
    engram_field field;
    engram_buffer given = {0};
    engram_buffer_put(&given, ids, n * sizeof *ids);
    assert_ok(engram_field_init(&field, &given, &test_error));
    engram_buffer_free(&given);
    return field;
}

/* Each signal has N scores, or is NULL. */
static engram_ranking fuse(const float *const signals[ENGRAM_N_SIGNALS])
{
    engram_ranking ranking = {.field = field_of((int64_t[N]){1, 2, 3, 4, 5}, N)};
    for (engram_part_kind kind = 0; kind < ENGRAM_N_SIGNALS; kind++) {
        if (!signals[kind]) continue;
        float *part = engram_field_start_part(&ranking.field, kind, 0);
        require(part);
        memcpy(part, signals[kind], N * sizeof *part);
    }
    engram_fuse(&ranking);
    return ranking;
}

/* `want` has a digit for each row, best first. */
static void assert_order(const float *const signals[ENGRAM_N_SIGNALS], const char *want)
{
    char got[N + 1] = "";
    engram_ranking r = fuse(signals);
    assert_ok(engram_field_best(&r.field, r.field.scores, N, &r.best, &test_error));
    for (size_t i = 0; i < engram_n_matches(&r.best); i++)
        got[i] = (char)('0' + ((const engram_match *)r.best.data)[i].row);
    assert_string_equal(got, want);
    engram_ranking_free(&r);
}

#define SIGNALS(...) ((const float *const[ENGRAM_N_SIGNALS]){__VA_ARGS__})
#define WORDS(...) [ENGRAM_PART_WORDS] = ((float[N]){__VA_ARGS__})
#define ATTENTION(...) [ENGRAM_PART_ATTENTION] = ((float[N]){__VA_ARGS__})
#define EMBEDDING(...) [ENGRAM_PART_EMBEDDING] = ((float[N]){__VA_ARGS__})

static void a_field_has_one_row_for_each_passage(void **state)
{
    (void)state;
    engram_field field = field_of((int64_t[]){9, 2, 9, 4, 2}, 5);
    assert_int_equal(field.n, 3);
    assert_int_equal(engram_field_find(&field, 9), 2);
    assert_int_equal(engram_field_find(&field, 3), field.n);

    engram_buffer scored = {0};
    engram_buffer_put(&scored, (engram_scored[]){{4, 0.5F}, {3, 8}}, 2 * sizeof(engram_scored));
    assert_ok(engram_field_set_part(&field, ENGRAM_PART_METADATA, &scored, -1, &test_error));
    assert_true(engram_field_add_part(&field, ENGRAM_PART_METADATA));
    assert_memory_equal(field.scores, ((float[]){-1, 0.5F, -1}), 3 * sizeof(float));
    engram_buffer_free(&scored);
    engram_field_free(&field);
}

static void the_spread_is_of_the_rows_in_the_running(void **state)
{
    (void)state;
    engram_spread spread =
        engram_field_spread(&(engram_field){.n = N}, (float[N]){1, NAN, 2, -INFINITY, 6});
    assert_true(spread.n == 3 && spread.mean == 3 && spread.squares == 14);
}

static void one_signal_ranks_only_what_it_scored(void **state)
{
    (void)state;
    assert_order(SIGNALS(WORDS(0, 1, 0, 3, 2)), "341");
    assert_order(SIGNALS(EMBEDDING(0, -0.5F, NAN, 0.5F, NAN)), "301");
}

static void a_signals_units_do_not_matter(void **state)
{
    (void)state;
    assert_order(SIGNALS(WORDS(4, 3, 0, 0, 0), ATTENTION(0, 3, 3, 1, 0)), "10234");
    assert_order(SIGNALS(WORDS(400, 300, 0, 0, 0), ATTENTION(7, 7.03F, 7.03F, 7.01F, 7)), "10234");
}

static void a_signal_that_tells_none_apart_has_no_say(void **state)
{
    (void)state;
    assert_order(SIGNALS(WORDS(0, 0, 0, 0, 0), ATTENTION(1, 5, 2, 4, 3)), "13420");
    assert_order(SIGNALS(WORDS(1, 5, 2, 4, 3), ATTENTION(7, 7, 7, 7, 7)), "13420");
    assert_order(SIGNALS(WORDS(1, 5, 2, 4, 3), ATTENTION(nextafterf(7, 8), 7, 7, 7, 7)), "13420");
}

static void an_unread_passage_wins_or_loses_by_its_words(void **state)
{
    (void)state;
    assert_order(SIGNALS(WORDS(4, 1, 1, 5, 0), ATTENTION(3, 2, 1, NAN, NAN)), "30124");
}

static void parts_add_up_and_give_back_the_signals(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (size_t trial = 0; trial < 200; trial++) {
        float given[ENGRAM_N_SIGNALS][N];
        const float *signals[ENGRAM_N_SIGNALS];
        for (size_t kind = 0; kind < ENGRAM_N_SIGNALS; kind++) {
            bool words = kind == ENGRAM_PART_WORDS;
            signals[kind] = words || engram_random(&seed) % 2 ? given[kind] : NULL;
            for (size_t i = 0; i < N; i++)
                given[kind][i] = words || engram_random(&seed) % 4 ? test_gaussian(&seed) : NAN;
        }
        engram_ranking r = fuse(signals);
        for (size_t i = 0; i < N; i++) {
            float sum = 0;
            for (engram_part_kind kind = 0; kind < ENGRAM_N_SIGNALS; kind++) {
                if (!signals[kind]) continue;
                sum += r.field.parts[kind][i];
                assert_true(isnan(given[kind][i]) ||
                            fabsf(engram_unfused(&r, kind, i) - given[kind][i]) < 1e-4F);
            }
            assert_true(fabsf(sum - r.field.scores[i]) < 1e-4F);
        }
        engram_ranking_free(&r);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_field_has_one_row_for_each_passage),
        cmocka_unit_test(the_spread_is_of_the_rows_in_the_running),
        cmocka_unit_test(one_signal_ranks_only_what_it_scored),
        cmocka_unit_test(a_signals_units_do_not_matter),
        cmocka_unit_test(a_signal_that_tells_none_apart_has_no_say),
        cmocka_unit_test(an_unread_passage_wins_or_loses_by_its_words),
        cmocka_unit_test(parts_add_up_and_give_back_the_signals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
