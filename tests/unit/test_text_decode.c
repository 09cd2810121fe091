#include "support.h"

#include "text/decode.h"
#include "text/decoder.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

static const char western[] = "Le café “très” cher — 5 €…\n„groß“ und «\u00A0été\u00A0»\n\nfin\n";
static const char worldly[] =
    "Tiếng Việt, 한국어, 日本語が, Ελληνικά ά, й 🙂\nsecond line\n";

static engram_buffer encode(const char *text, const char *encoding)
{
    engram_buffer bytes = {0};
    size_t left = strlen(text), room = 4 * left + 4;
    char *from = (char *)text, *to = engram_buffer_extend(&bytes, room);
    iconv_t converter = iconv_open(encoding, "UTF-8");
    require((intptr_t)converter != -1 && iconv(converter, &from, &left, &to, &room) == 0);
    iconv_close(converter);
    engram_buffer_truncate(&bytes, bytes.size - room);
    return bytes;
}

static void assert_decodes(const void *bytes, size_t n, const char *want)
{
    engram_buffer got = {0};
    assert_ok(engram_text_decode(bytes, n, &got, &test_error));
    assert_int_equal(got.size, strlen(want));
    assert_string_equal(engram_buffer_text(&got), want);
    engram_buffer_free(&got);
}

static void assert_refused(const void *bytes, size_t n, engram_status status, const char *words)
{
    engram_buffer got = {0};
    engram_buffer_puts(&got, "kept");
    assert_fails(engram_text_decode(bytes, n, &got, &test_error), status, words);
    assert_string_equal(got.data, "kept");
    engram_buffer_free(&got);
}

static void assert_survives(const char *clean, const char *encoding, const char *bom,
                            const char *line_end)
{
    engram_buffer saved = {0};
    engram_buffer_puts(&saved, bom);
    for (const char *c = clean; *c; c++)
        engram_buffer_put(&saved, *c == '\n' ? line_end : c, *c == '\n' ? strlen(line_end) : 1);
    engram_buffer bytes = encode(engram_buffer_text(&saved), encoding);
    assert_decodes(bytes.data, bytes.size, clean);
    engram_buffer_free(&bytes);
    engram_buffer_free(&saved);
}

static void every_encoding_gives_the_clean_text(void **state)
{
    (void)state;
    static const char *const line_ends[] = {"\n", "\r\n", "\r"};
    static const char *const unicode[] = {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"};
    for (size_t i = 0; i < ENGRAM_COUNT(line_ends); i++) {
        assert_survives(western, "WINDOWS-1252", "", line_ends[i]);
        for (size_t k = 0; k < ENGRAM_COUNT(unicode); k++) {
            assert_survives(worldly, unicode[k], "\uFEFF", line_ends[i]);
            if (k < 3) assert_survives(worldly, unicode[k], "", line_ends[i]);
        }
    }
    assert_survives("Все счастливые семьи похожи друг на друга.\n", "UTF-16LE", "", "\r\n");
    assert_survives("Þýðing á íslensku; päättää; ação; Œuvre; ¿Qué? ————\n", "WINDOWS-1252", "",
                    "\n");
    assert_survives("Škoda, Žižek, ŒUVRE, L’Œil, “so”, “no”and ‚ja‘, 5‰\n", "WINDOWS-1252", "",
                    "\n");
    assert_survives("\x1B[1mbold\x1B[0m\f\a\n", "UTF-8", "", "\n");
    assert_decodes("", 0, "");
}

static void excels_older_encodings_are_not_misread(void **state)
{
    (void)state;
    static const char *const texts[] = {"René,Genève\n", "Jörg,Köln\nRené,Sète\n", "Bär,Gävle\n"};
    static const char *const encodings[] = {"CP850", "MACINTOSH"};
    for (size_t i = 0; i < 2 * ENGRAM_COUNT(texts); i++) {
        engram_buffer bytes = encode(texts[i / 2], encodings[i % 2]), got = {0};
        assert_fails(engram_text_decode(bytes.data, bytes.size, &got, &test_error),
                     ENGRAM_ERR_INVALID, "neither UTF-8 nor Western");
        engram_buffer_free(&bytes);
        engram_buffer_free(&got);
    }
}

static void block_boundaries_leave_no_trace(void **state)
{
    (void)state;
    for (size_t short_by = 1; short_by <= 16; short_by++) {
        engram_buffer text = {0}, want = {0}, got = {0};
        int padding = (int)(ENGRAM_DECODER_BLOCK - short_by);
        engram_buffer_printf(&text, "%*s\r\ne\u0323\u0302🙂\u1112\u1161\u11AB\r\n", padding, "");
        engram_buffer_printf(&want, "%*s\nệ🙂한\n", padding, "");
        assert_decodes(text.data, text.size, want.data);
        assert_survives(want.data, "UTF-16LE", "\uFEFF", "\r\n");
        assert_ok(engram_text_normalise(text.data, text.size, &got, &test_error));
        assert_string_equal(got.data, want.data);
        engram_buffer_free(&text);
        engram_buffer_free(&want);
        engram_buffer_free(&got);
    }
}

/* Composing cluster by cluster must equal composing the whole, for all that Unicode can compose. */
static void composition_agrees_with_utf8proc(void **state)
{
    (void)state;
    engram_buffer text = {0};
    for (int32_t code = ' '; code < 0x30000; code++) {
        uint8_t bytes[4];
        if (utf8proc_codepoint_valid(code))
            engram_buffer_put(&text, bytes, (size_t)utf8proc_encode_char(code, bytes));
        if (code % 4 == 0) engram_buffer_puts(&text, "a");
    }
    char *nfd = (char *)utf8proc_NFD(text.data), *nfc = (char *)utf8proc_NFC(text.data);
    assert_decodes(text.data, text.size, nfc);
    assert_decodes(nfd, strlen(nfd), nfc);
    free(nfd);
    free(nfc);
    engram_buffer_free(&text);
}

static void damage_is_named_by_line(void **state)
{
    (void)state;
    static const char *const damaged[] = {"one\r\ncafé\r\nbad \xFF\n", "one\ntwo\n\xE9 cœur",
                                          "one\ntwo\nit\xE2\x80s", "\uFEFFone\ntwo\ncaf\xE9\n"};
    for (size_t i = 0; i < ENGRAM_COUNT(damaged); i++)
        assert_refused(damaged[i], strlen(damaged[i]), ENGRAM_ERR_INVALID,
                       "line 3: not valid UTF-8");
    assert_refused("\xFF\xFEx\0\n\0\x01\xD8y\0", 10, ENGRAM_ERR_INVALID, "line 2: damaged UTF-16");
    assert_refused("\xFF\xFEx\0y", 5, ENGRAM_ERR_INVALID, "line 1: damaged UTF-16");
}

static void damage_is_found_blocks_away_from_the_evidence(void **state)
{
    (void)state;
    engram_buffer text = {0};
    engram_buffer_printf(&text, "\nbad \xFF\n%*s\ncafé", 2 * ENGRAM_DECODER_BLOCK, "");
    assert_refused(text.data, text.size, ENGRAM_ERR_INVALID, "line 2: not valid UTF-8");
    engram_buffer_truncate(&text, 0);
    engram_buffer_printf(&text, "café\n%*s\nbad \xFF", 2 * ENGRAM_DECODER_BLOCK, "");
    assert_refused(text.data, text.size, ENGRAM_ERR_INVALID, "line 3: not valid UTF-8");
    engram_buffer_truncate(&text, ENGRAM_DECODER_BLOCK);
    assert_refused(text.data, text.size + 1, ENGRAM_ERR_INVALID, "line 2: a NUL");
    engram_buffer_free(&text);
}

static void other_encodings_are_refused(void **state)
{
    (void)state;
    static const char *const samples[][2] = {{"SHIFT_JIS", "int x;\n// これはテストです"},
                                             {"EUC-JP", "int x;\n// これはテストです"},
                                             {"GBK", "int x;\n// 这是一个测试"},
                                             {"BIG5", "int x;\n// 這是一個中文的測試"},
                                             {"EUC-KR", "int x;\n// 이것은 시험입니다"},
                                             {"KOI8-R", "int x;\n// Это проверка"},
                                             {"WINDOWS-1251", "int x;\n// Это проверка"},
                                             {"WINDOWS-1253", "int x;\n// μια δοκιμή"},
                                             {"ISO-2022-JP", "int x;\n// これはテストです\n"},
                                             {"WINDOWS-1250", "int x;\n// mały błąd, duży kłopot"}};
    for (size_t i = 0; i < ENGRAM_COUNT(samples); i++) {
        engram_buffer bytes = encode(samples[i][1], samples[i][0]);
        assert_refused(bytes.data, bytes.size, ENGRAM_ERR_INVALID, "line 2: ");
        require(strstr(test_error.message, "iconv -f"));
        engram_buffer_free(&bytes);
    }
}

static void binary_data_is_unsupported(void **state)
{
    (void)state;
    uint8_t noise[2000];
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof noise; i++) noise[i] = (uint8_t)(1 + engram_random(&seed) % 255);
    assert_refused(noise, sizeof noise, ENGRAM_ERR_UNSUPPORTED, "binary");
    assert_refused("\177ELF\2\1\1\0\0\0\0\0", 12, ENGRAM_ERR_UNSUPPORTED, "binary");
    assert_refused("%PDF-1.4\n1 0 obj\n", 17, ENGRAM_ERR_UNSUPPORTED, "binary");
    assert_refused("\1\0\2\0\3\0\4\0", 8, ENGRAM_ERR_UNSUPPORTED, "binary");
}

static void strings_must_be_utf8(void **state)
{
    (void)state;
    engram_buffer out = {0};
    assert_fails(engram_text_normalise("caf\xE9", 4, &out, &test_error), ENGRAM_ERR_INVALID,
                 "byte 4");
    assert_fails(engram_text_normalise("a\0b", 3, &out, &test_error), ENGRAM_ERR_INVALID, "NUL");
    assert_ok(engram_text_normalise("e", 1, &out, &test_error));
    assert_ok(engram_text_normalise("\u0301", 2, &out, &test_error));
    assert_string_equal(out.data, "e\u0301"); /* what out already held is left alone */
    engram_buffer_free(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_encoding_gives_the_clean_text),
        cmocka_unit_test(excels_older_encodings_are_not_misread),
        cmocka_unit_test(block_boundaries_leave_no_trace),
        cmocka_unit_test(composition_agrees_with_utf8proc),
        cmocka_unit_test(damage_is_named_by_line),
        cmocka_unit_test(damage_is_found_blocks_away_from_the_evidence),
        cmocka_unit_test(other_encodings_are_refused),
        cmocka_unit_test(binary_data_is_unsupported),
        cmocka_unit_test(strings_must_be_utf8),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
