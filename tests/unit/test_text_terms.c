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
    assert_terms("Café CAFE\u0301 café", "cafe ");
    assert_terms("x86-64 3.14", "x86 64 3 14 ");
    assert_terms("\"b\" OR NEAR(c*", "b near c ");
    assert_terms("हिन्दी、\u0301МИР \uE000", "हिन्दी мир \uE000 ");
    assert_terms(" ?! ", "");
    assert_terms("", "");
}

static void spellings_of_a_word_fold_alike(void **state)
{
    (void)state;
    assert_terms("Straße STRASSE", "strasse ");
    assert_terms("ΟΔΟΣ οδός", "οδοσ ");
    assert_terms("Ёлка елка", "елка ");
    assert_terms("İSTANBUL ıstanbul", "istanbul ");
    assert_terms("Łódź Øre Đà Œuvre", "lodz ore da oeuvre ");
    assert_terms("ﬁne Ｆｉｎｅ 𝐅𝐢𝐧𝐞 fi\u00ADne", "fine ");
    assert_terms("CO₂ Engram™ one\u200Btwo", "co2 engram one two ");
    assert_terms("كَتَبَ كتب كـتب", "كتب ");
    assert_terms("שָׁלוֹם שלום", "שלום ");
    assert_terms("ｶﾞｽ ガス", "カ\u3099ス ");
    assert_terms("1½", "11\u20442 ");
    assert_terms("کتاب\u200Cها", "کتاب ها کتابها ");
    assert_terms("कल काल", "कल काल ");
}

static void names_yield_their_parts_and_their_whole(void **state)
{
    (void)state;
    assert_terms("max_tokens", "max tokens maxtokens ");
    assert_terms("maxTokens MaxTokens MAX__TOKENS_", "max tokens maxtokens ");
    assert_terms("iPhone_12 my_YouTube", "phone iphone 12 iphone12 my you tube youtube myyoutube ");
    assert_terms("HTTPServer utf8Decode", "http server httpserver utf8 decode utf8decode ");
    assert_terms("URLs iPhone __init__ n_rows", "urls phone iphone init n rows nrows ");
    assert_terms(
        "abCdabCdabCdabCdabCdabCdabCdabCdabCdabCdabCdabCdabCdabCdabCdabCdabCdabCdabCdabCd_x",
        "abcdabcdabcdabcdabcdabcdabcdabcdabcdabcdabcdabcdabcdabcdabcdabcdabcdabcdabcdabcd x ");
}

static void text_without_spaces_yields_pairs(void **state)
{
    (void)state;
    assert_terms("日本語", "日 日本 本 本語 語 ");
    assert_terms("猫もいる。の", "猫 猫も もい いる の ");
    assert_terms("用Python写3行", "用 python 写 3 行 ");
    assert_terms("서울은", "서 서울 울 울은 은 ");
    assert_terms("น้ำชา", "น้ํา ําช ชา ");
}

static void a_text_keeps_every_term_and_passes_over_bad_bytes(void **state)
{
    (void)state;
    const char text[] = "The cat\xFFthe\0Cat\xE6";
    engram_buffer terms = {0};
    engram_terms_of_text(text, sizeof text - 1, &terms);
    assert_string_equal(engram_buffer_text(&terms), "the cat the cat ");
    engram_buffer_free(&terms);
}

static void stop_words_go_unless_nothing_else_remains(void **state)
{
    (void)state;
    assert_terms("What is the name of Emma’s father?", "name emma father ");
    assert_terms("the vert of thé", "vert the ");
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
        cmocka_unit_test(spellings_of_a_word_fold_alike),
        cmocka_unit_test(names_yield_their_parts_and_their_whole),
        cmocka_unit_test(text_without_spaces_yields_pairs),
        cmocka_unit_test(a_text_keeps_every_term_and_passes_over_bad_bytes),
        cmocka_unit_test(stop_words_go_unless_nothing_else_remains),
        cmocka_unit_test(a_query_must_be_utf8),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
