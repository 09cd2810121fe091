#include "text/formats/escapes.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

enum { UNIT_SIZE = sizeof "\\u0000" - 1, HIGH = 0xD800, LOW = 0xDC00, N_SURROGATES = 0x400 };

/* The UTF-16 unit that an escape at the start of the text stands for, or else 0. */
static int32_t unit_at(const char *text)
{
    char digits[5] = {0};
    if (text[0] != '\\' || text[1] != 'u') return 0;
    memcpy(digits, text + 2, strnlen(text + 2, 4));
    return strspn(digits, "0123456789abcdefABCDEF") == 4 ? (int32_t)strtol(digits, NULL, 16) : 0;
}

/* The size of an escape that may be written out, whose character is then *c; or else 0. */
static size_t needless_escape(const char *text, int32_t *c)
{
    *c = unit_at(text);
    if (*c >= HIGH && *c < LOW + N_SURROGATES) {
        int32_t low = unit_at(text + UNIT_SIZE) - LOW;
        if (*c >= LOW || low < 0 || low >= N_SURROGATES) return 0;
        *c = 0x10000 + (*c - HIGH) * N_SURROGATES + low;
        return 2 * (size_t)UNIT_SIZE;
    }
    return utf8proc_category(*c) == UTF8PROC_CATEGORY_CC || *c == '"' || *c == '\\' ? 0 : UNIT_SIZE;
}

static bool starts_word(const char *text)
{
    int32_t c;
    if (needless_escape(text, &c) == 0) c = (uint8_t)*text;
    return c > 0x7F || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/* Returns how much of the text it took. */
static size_t put_escape(engram_buffer *out, const char *text)
{
    int32_t c;
    size_t n = needless_escape(text, &c);
    if (n > 0) {
        uint8_t bytes[4];
        engram_buffer_put(out, bytes, (size_t)utf8proc_encode_char(c, bytes));
        return n;
    }
    n = text[1] == '\0' ? 1 : 2;
    engram_buffer_put(out, text, n);
    if (n == 2 && strchr("nrt", text[1]) && starts_word(text + 2)) engram_buffer_puts(out, " ");
    return n;
}

void engram_open_escapes(engram_buffer *json)
{
    const char *at = engram_buffer_text(json);
    if (json->failed || !strchr(at, '\\')) return;
    engram_buffer out = {0};
    for (bool in_string = false; *at != '\0';) {
        if (in_string && *at == '\\') {
            at += put_escape(&out, at);
            continue;
        }
        if (*at == '"' || *at == '\n') in_string = *at == '"' && !in_string;
        size_t n = 1 + strcspn(at + 1, "\"\\\n");
        engram_buffer_put(&out, at, n);
        at += n;
    }
    engram_buffer_free(json);
    *json = out;
}
