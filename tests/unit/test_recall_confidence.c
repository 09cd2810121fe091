/* What any calibration must do, whatever its weights. */
#include "support.h"

#include "recall/confidence.h"

#define BY(signal) (1U << ENGRAM_PART_##signal)

/* As the default search sees a plain question among 200 paragraphs. */
static const engram_evidence plain = {.signals = BY(WORDS) | BY(ATTENTION) | BY(VALUES),
                                      .weight = 3,
                                      .n_passages = 200,
                                      .score = 30,
                                      .rival = 10,
                                      .words = 12,
                                      .values = 0.7F,
                                      .coverage = 0.55F};

static float chance(engram_evidence evidence)
{
    return engram_judge(&evidence).probability;
}

static void a_clear_winner_is_high_and_a_feeble_one_low(void **state)
{
    (void)state;
    assert_int_equal(engram_judge(&plain).level, ENGRAM_CONFIDENCE_HIGH);
    engram_evidence feeble = plain;
    feeble.score = 11, feeble.words = 2, feeble.values = 0.3F, feeble.coverage = 0.1F;
    assert_int_equal(engram_judge(&feeble).level, ENGRAM_CONFIDENCE_LOW);
}

static void a_lone_passage_is_judged_by_its_match(void **state)
{
    (void)state;
    engram_evidence lone = plain;
    lone.n_passages = 1, lone.score = lone.rival = 0, lone.words = 0.5F;
    assert_int_equal(engram_judge(&lone).level, ENGRAM_CONFIDENCE_HIGH);
    lone.words = lone.coverage = 0, lone.values = 0.25F;
    assert_int_equal(engram_judge(&lone).level, ENGRAM_CONFIDENCE_LOW);
}

static void a_tie_between_good_documents_is_medium(void **state)
{
    (void)state;
    engram_evidence tie = plain;
    tie.rival = tie.score, tie.values = 1, tie.coverage = 1;
    assert_int_equal(engram_judge(&tie).level, ENGRAM_CONFIDENCE_MEDIUM);
}

static void a_greater_lead_is_surer_in_a_store_of_any_size(void **state)
{
    (void)state;
    for (size_t i = 0; i < engram_n_calibrations; i++) {
        for (size_t n = 2; n < 100000000; n *= 4) {
            engram_evidence near = {engram_calibrations[i].signals, 1, n, 0.5F, 0.45F};
            engram_evidence far = near;
            far.rival = 0.2F;
            assert_true(chance(far) > chance(near));
        }
    }
}

static void any_evidence_gives_a_probability(void **state)
{
    (void)state;
    static const float awkward[] = {-1e30F, -1, 0, 1e-30F, 1, 1e30F};
    uint64_t seed = 1;
    for (size_t trial = 0; trial < 5000; trial++) {
        float n[2];
        for (size_t i = 0; i < ENGRAM_COUNT(n); i++)
            n[i] = awkward[engram_random(&seed) % ENGRAM_COUNT(awkward)];
        engram_evidence e = plain;
        e.signals = (uint32_t)(trial % (1U << ENGRAM_N_SIGNALS));
        e.n_passages = trial % 3;
        e.score = n[0], e.rival = n[1];
        assert_true(chance(e) >= 0 && chance(e) <= 1);
    }
}

static void unusual_signals_are_judged_by_the_usual_among_them(void **state)
{
    (void)state;
    engram_evidence more = plain, none = plain;
    more.signals |= BY(FINGERPRINT);
    none.signals = 0;
    assert_true(chance(more) == chance(plain));
    assert_true(chance(none) == 0);
}

static void doubt_makes_any_judgement_low(void **state)
{
    (void)state;
    assert_int_equal(engram_judgement_doubted(engram_judgement_of(1)).level, ENGRAM_CONFIDENCE_LOW);
    assert_true(engram_judgement_doubted(engram_judgement_of(0.01F)).probability == 0.01F);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_clear_winner_is_high_and_a_feeble_one_low),
        cmocka_unit_test(a_lone_passage_is_judged_by_its_match),
        cmocka_unit_test(a_tie_between_good_documents_is_medium),
        cmocka_unit_test(a_greater_lead_is_surer_in_a_store_of_any_size),
        cmocka_unit_test(any_evidence_gives_a_probability),
        cmocka_unit_test(unusual_signals_are_judged_by_the_usual_among_them),
        cmocka_unit_test(doubt_makes_any_judgement_low),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
