#include "support.h"

#include "text/terms.h"

#include <string.h>

/* `want` has a space where each NUL should be. */
static void assert_terms(const char *query, const char *want)
{
    engram_buffer terms = {0};
    size_t n_terms = 0, n_nuls = 0;
    assert_ok(engram_terms_of_query(query, &terms, &n_terms, &test_error));
    char *text = terms.data;
    for (size_t at = 0; at < terms.size; at++, n_nuls++) {
        at += strlen(text + at);
        text[at] = ' ';
    }
    assert_string_equal(engram_buffer_text(&terms), want);
    assert_int_equal(n_terms, n_nuls);
    engram_buffer_free(&terms);
}

static void words_are_split_folded_and_distinct(void **state)
{
    (void)state;
    assert_terms("Café CAFE\u0301 café", "café ");
    assert_terms("snake_case x86-64 3.14", "snake case x86 64 3 14 ");
    assert_terms("\"b\" OR NEAR(c*", "b near c ");
    assert_terms("हिन्दी、日本語 \u0301МИР \uE000", "हिन्दी 日本語 мир \uE000 ");
    assert_terms(" ?! ", "");
    assert_terms("", "");
}

static void stop_words_go_unless_nothing_else_remains(void **state)
{
    (void)state;
    assert_terms("What is the name of Emma’s father?", "name emma father ");
    assert_terms("Who would it be? Who?", "who would it be ");
    assert_terms("a about am an and are as at be been being by can could did do does for from had "
                 "has have how in into is it its of on or s shall should that the these this those "
                 "to was were what when where which who whom whose why with would x",
                 "x ");
}

static void a_query_must_be_utf8(void **state)
{
    (void)state;
    engram_buffer terms = {0};
    size_t n_terms = 0;
    assert_fails(engram_terms_of_query("caf\xE9", &terms, &n_terms, &test_error),
                 ENGRAM_ERR_INVALID, "UTF-8");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_are_split_folded_and_distinct),
        cmocka_unit_test(stop_words_go_unless_nothing_else_remains),
        cmocka_unit_test(a_query_must_be_utf8),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
