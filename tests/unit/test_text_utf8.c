/* base/utf8.c, which uses no library, against utf8proc. */
#include "support.h"

#include "base/utf8.h"

#include <string.h>
#include <utf8proc.h>

static size_t expected_span(const uint8_t *bytes, size_t n)
{
    size_t at = 0;
    utf8proc_int32_t character;
    for (utf8proc_ssize_t length; at < n; at += (size_t)length)
        if ((length = utf8proc_iterate(bytes + at, (utf8proc_ssize_t)(n - at), &character)) < 0)
            break;
    return at;
}

/* Every pair of first bytes, since the second decides all but whether the others continue. */
static void well_formed_means_what_it_does_to_utf8proc(void **state)
{
    (void)state;
    const uint8_t edges[] = {0x00, 0x7F, 0x80, 0x8F, 0x90, 0xA0, 0xBF, 0xC0, 0xC2, 0xFF};
    enum { N = ENGRAM_COUNT(edges) };
    for (unsigned pair = 0; pair <= 0xFFFF; pair++) {
        for (size_t i = 0; i < (size_t)N * N; i++) {
            const uint8_t bytes[] = {(uint8_t)(pair >> 8), (uint8_t)pair, edges[i % N],
                                     edges[i / N]};
            for (size_t n = i < N ? 0 : 4; n <= 4; n++)
                require(engram_utf8_span((const char *)bytes, n) == expected_span(bytes, n));
        }
    }
}

static void every_character_is_whole_only_with_its_last_byte(void **state)
{
    (void)state;
    for (utf8proc_int32_t character = 1; character <= 0x10FFFF; character++) {
        char text[6] = "a";
        size_t n = 1 + (size_t)utf8proc_encode_char(character, (uint8_t *)text + 1);
        require(engram_utf8_valid(text) == utf8proc_codepoint_valid(character));
        require(engram_utf8_whole(text, n) == n);
        while (--n > 1) require(engram_utf8_whole(text, n) == 1 && engram_utf8_span(text, n) == 1);
    }
}

static void scrubbing_replaces_just_the_ill_formed_bytes(void **state)
{
    (void)state;
    char text[] = "\xC3\xA9 \xC0\x80 \xED\xA0\x80 \xE2\x82\xC3\xA9 \xF4\x90\x80\x80 \xE2\x82";
    engram_utf8_scrub(text, strlen(text));
    assert_string_equal(text, "\xC3\xA9 ?? ??? ?\?\xC3\xA9 ???? ??");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(well_formed_means_what_it_does_to_utf8proc),
        cmocka_unit_test(every_character_is_whole_only_with_its_last_byte),
        cmocka_unit_test(scrubbing_replaces_just_the_ill_formed_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
