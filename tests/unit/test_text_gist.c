#include "support.h"

#include "text/gist.h"

/* `want` has a space where each NUL should be. */
static void assert_gist(const char *question, const char *want, engram_wants kind)
{
    engram_buffer terms = {0};
    engram_wants wants;
    assert_ok(engram_gist_of(question, &terms, &wants, &test_error));
    for (char *c = terms.data; terms.size > 0 && c < (char *)terms.data + terms.size; c++)
        if (*c == '\0') *c = ' ';
    assert_string_equal(engram_buffer_text(&terms), want);
    assert_int_equal(wants, kind);
    engram_buffer_free(&terms);
}

static void the_opening_tells_what_is_wanted_and_is_left_out(void **state)
{
    (void)state;
    assert_gist("When does the ferry leave?", "ferry leave ", ENGRAM_WANTS_TIME);
    assert_gist("WHAT TIME does the ferry leave?", "ferry leave ", ENGRAM_WANTS_TIME);
    assert_gist("How long is the crossing?", "crossing ", ENGRAM_WANTS_AMOUNT);
    assert_gist("How come it sank?", "sank ", ENGRAM_WANTS_REASON);
    assert_gist("How is bread made?", "bread made ", ENGRAM_WANTS_MANNER);
    assert_gist("Where's the key?", "key ", ENGRAM_WANTS_PLACE);
    assert_gist("The key belongs to whom", "key belongs ", ENGRAM_WANTS_PERSON);
    assert_gist("渡轮", "渡 渡轮 轮 ", ENGRAM_WANTS_ANYTHING);
}

static void only_the_first_opening_counts_and_only_as_whole_words(void **state)
{
    (void)state;
    assert_gist("Who rang when it rained?", "rang rained ", ENGRAM_WANTS_PERSON);
    assert_gist("What happened when it rained?", "happened rained ", ENGRAM_WANTS_ANYTHING);
    assert_gist("What timetable holds?", "timetable holds ", ENGRAM_WANTS_ANYTHING);
    assert_gist("somewhere wholesome", "somewhere wholesome ", ENGRAM_WANTS_ANYTHING);
}

static void framing_is_left_out_unless_it_is_all_there_is(void **state)
{
    (void)state;
    assert_gist("Hi, please remind me why it sank. Thanks!", "sank ", ENGRAM_WANTS_REASON);
    assert_gist("mind ease tel", "mind ease tel ", ENGRAM_WANTS_ANYTHING);
    assert_gist("Please explain", "please explain ", ENGRAM_WANTS_ANYTHING);
    assert_gist("?!", "", ENGRAM_WANTS_ANYTHING);
}

static void a_question_must_be_utf8(void **state)
{
    (void)state;
    engram_buffer terms = {0};
    engram_wants wants;
    assert_fails(engram_gist_of("caf\xE9", &terms, &wants, &test_error), ENGRAM_ERR_INVALID,
                 "UTF-8");
    engram_buffer_free(&terms);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_opening_tells_what_is_wanted_and_is_left_out),
        cmocka_unit_test(only_the_first_opening_counts_and_only_as_whole_words),
        cmocka_unit_test(framing_is_left_out_unless_it_is_all_there_is),
        cmocka_unit_test(a_question_must_be_utf8),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
