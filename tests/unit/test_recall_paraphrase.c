#include "support.h"

#include "recall/paraphrase.h"
#include "text/terms.h"

static engram_store *store; /* whose word index does the stemming */

static int open_store(void **state)
{
    engram_lexicon lexicon = {engram_terms_version(), engram_terms_of_text};
    return test_folder_setup(state) != 0 ||
           engram_store_open(*state, true, lexicon, NULL, &store, NULL) != ENGRAM_OK;
}

static int close_store(void **state)
{
    engram_store_close(store);
    return test_folder_teardown(state);
}

static engram_phrasing phrasing_of(const char *question)
{
    engram_phrasing phrasing;
    assert_ok(engram_phrasing_init(&phrasing, store, question, &test_error));
    return phrasing;
}

static bool agree(const char *one, const char *other)
{
    engram_phrasing a = phrasing_of(one), b = phrasing_of(other);
    bool agreed = engram_phrasings_agree(&a, &b);
    assert_int_equal(engram_phrasings_agree(&b, &a), agreed);
    engram_phrasing_free(&a);
    engram_phrasing_free(&b);
    return agreed;
}

static void order_endings_and_framing_do_not_matter(void **state)
{
    (void)state;
    assert_true(agree("When does the ferry leave?", "What time are the FERRIES leaving?"));
    assert_true(agree("Who owns the café?", "Please tell me: the cafe is owned by whom?"));
    assert_true(agree("渡轮几点出发？", "请问渡轮几点出发"));
}

static void two_thirds_of_the_words_must_be_shared(void **state)
{
    (void)state;
    assert_true(agree("island ferry times", "island ferry schedule"));
    assert_false(agree("island ferry times", "island ferry ticket prices"));
    assert_false(agree("office password", "home password"));
}

static void one_word_is_enough_only_if_there_is_no_other(void **state)
{
    (void)state;
    assert_true(agree("Who is Ann?", "Tell me who Ann is."));
    assert_false(agree("Who is Ann?", "Who is Ann's doctor?"));
    assert_false(agree("?", "!"));
}

static void they_must_be_able_to_want_the_same(void **state)
{
    (void)state;
    assert_false(agree("When did the ferry sink?", "Why did the ferry sink?"));
    assert_true(agree("When did the ferry sink?", "ferry sinking"));
}

static void two_words_that_change_places_make_another_question(void **state)
{
    (void)state;
    assert_false(agree("Trains from London to Paris?", "trains from Paris to London"));
    assert_false(agree("Why did Ann call Bob?", "Why did Bob call Ann?"));
    assert_true(agree("island ferry times", "ferry island times"));
}

static void a_number_may_be_added_and_not_changed(void **state)
{
    (void)state;
    assert_false(agree("island ferry ticket prices 2023", "island ferry ticket prices 2024"));
    assert_true(agree("island ferry ticket prices 2023", "island ferry ticket prices"));
}

static void the_surplus_is_of_words_and_not_of_stems(void **state)
{
    (void)state;
    engram_buffer terms = {0};
    engram_phrasing a = phrasing_of("early ferries leaving"), b = phrasing_of("leaves, late");
    assert_int_equal(engram_phrasing_surplus(&a, &b, &terms), 2);
    assert_int_equal(terms.size, sizeof "early\0ferries");
    assert_memory_equal(terms.data, "early\0ferries", terms.size);
    engram_phrasing_free(&a);
    engram_phrasing_free(&b);
    engram_buffer_free(&terms);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(order_endings_and_framing_do_not_matter),
        cmocka_unit_test(two_thirds_of_the_words_must_be_shared),
        cmocka_unit_test(one_word_is_enough_only_if_there_is_no_other),
        cmocka_unit_test(they_must_be_able_to_want_the_same),
        cmocka_unit_test(two_words_that_change_places_make_another_question),
        cmocka_unit_test(a_number_may_be_added_and_not_changed),
        cmocka_unit_test(the_surplus_is_of_words_and_not_of_stems),
    };
    return cmocka_run_group_tests(tests, open_store, close_store);
}
