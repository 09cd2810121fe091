/* Metrics and statistics, against values worked out apart from the code. */
#include "support.h"

#include "eval/summary.h"

#include <math.h>

#define assert_near(got, want) require(fabs((got) - (want)) < 1e-4)

static void grades_are_linear_gains(void **state)
{
    (void)state;
    const double found[ENGRAM_DEPTH] = {-1, 1, 0, 3};
    double judged[] = {1, 0, 3, -1, 2};
    engram_quality q = engram_quality_of(found, judged, ENGRAM_COUNT(judged));
    assert_near(q.metrics[ENGRAM_RECALL_1], 0);
    assert_near(q.recall[2], 1.0 / 3);
    assert_near(q.metrics[ENGRAM_RECALL_10], 2.0 / 3);
    assert_near(q.metrics[ENGRAM_MRR_10], 0.5);
    assert_near(q.metrics[ENGRAM_NDCG_10], (0.63093 + 3 * 0.43068) / (3 + 2 * 0.63093 + 0.5));
}

static void the_ideal_ranking_also_ends_at_ten(void **state)
{
    (void)state;
    double ones[] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    engram_quality q = engram_quality_of(ones, ones, ENGRAM_COUNT(ones));
    assert_near(q.metrics[ENGRAM_NDCG_10], 1);
    assert_near(q.metrics[ENGRAM_RECALL_1], 1.0 / 12);
    assert_near(q.metrics[ENGRAM_RECALL_10], 10.0 / 12);

    q = engram_quality_of((double[ENGRAM_DEPTH]){[9] = 1}, ones, 1);
    assert_near(q.metrics[ENGRAM_NDCG_10], 0.28906);
    assert_near(q.metrics[ENGRAM_MRR_10], 0.1);

    q = engram_quality_of((double[ENGRAM_DEPTH]){0}, ones, 1);
    for (size_t m = 0; m < ENGRAM_N_METRICS; m++) assert_near(q.metrics[m], 0);
}

/* With one number n and the rest 0, both the mean and its standard error are 1. */
static void intervals_match_the_table_of_t(void **state)
{
    (void)state;
    static double numbers[1001];
    const struct {
        size_t freedom;
        double t;
    } table[] = {{1, 12.7062}, {2, 4.3027},  {3, 3.1824},   {4, 2.7764},
                 {9, 2.2622},  {30, 2.0423}, {1000, 1.9623}};
    for (size_t i = 0; i < ENGRAM_COUNT(table); i++) {
        numbers[0] = (double)table[i].freedom + 1;
        engram_interval got = engram_interval_of(numbers, table[i].freedom + 1);
        assert_near(got.mean, 1);
        assert_near(got.low, 1 - table[i].t);
        assert_near(got.high, 1 + table[i].t);
    }
    require(isnan(engram_interval_of(numbers, 1).low));
}

static void a_summary_pairs_each_query_with_its_baseline(void **state)
{
    (void)state;
    enum { N = 20 };
    engram_outcome baseline[N] = {0}, outcomes[N] = {0};
    for (size_t i = 0; i < N; i++) {
        baseline[i].quality.metrics[ENGRAM_NDCG_10] = (double)i / 40;
        outcomes[i].quality.metrics[ENGRAM_NDCG_10] = (double)i / 40 + 0.25;
        outcomes[i].quality.recall[0] = i % 4 == 0 ? 0.5 : 0;
        outcomes[i].confidence = i < 5 ? ENGRAM_CONFIDENCE_HIGH : ENGRAM_CONFIDENCE_LOW;
        outcomes[i].ms = (double)(N - i);
    }
    engram_summary s;
    assert_ok(engram_summarise("auto", outcomes, baseline, N, &s, &test_error));
    assert_near(s.mean.metrics[ENGRAM_NDCG_10], 0.4875);
    assert_near(s.over_baseline[ENGRAM_NDCG_10].low, 0.25);
    assert_near(s.over_baseline[ENGRAM_NDCG_10].high, 0.25);
    const engram_level levels[] = {{15, 3}, {0, 0}, {5, 2}};
    assert_memory_equal(s.levels, levels, sizeof levels);
    assert_near(s.p50_ms, 10);
    assert_near(s.p95_ms, 19);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(grades_are_linear_gains),
        cmocka_unit_test(the_ideal_ranking_also_ends_at_ten),
        cmocka_unit_test(intervals_match_the_table_of_t),
        cmocka_unit_test(a_summary_pairs_each_query_with_its_baseline),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
