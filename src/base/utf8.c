#include "base/utf8.h"

#include <string.h>
#include <utf8proc.h>

enum { MAX_CHARACTER = 4 };

size_t engram_utf8_span(const char *text, size_t n)
{
    const utf8proc_uint8_t *bytes = (const utf8proc_uint8_t *)text;
    size_t at = 0;
    while (at < n) {
        utf8proc_int32_t code = 0;
        utf8proc_ssize_t length =
            bytes[at] < 0x80 ? 1 : utf8proc_iterate(bytes + at, (utf8proc_ssize_t)(n - at), &code);
        if (length < 0) break;
        at += (size_t)length;
    }
    return at;
}

bool engram_utf8_valid(const char *text)
{
    size_t n = strlen(text);
    return engram_utf8_span(text, n) == n;
}

size_t engram_utf8_whole(const char *text, size_t n)
{
    for (size_t have = 1; have < MAX_CHARACTER && have <= n; have++) {
        unsigned char byte = (unsigned char)text[n - have];
        if ((byte & 0xC0) == 0x80) continue;
        return (size_t)utf8proc_utf8class[byte] > have ? n - have : n;
    }
    return n;
}

void engram_utf8_scrub(char *text, size_t n)
{
    for (size_t at = engram_utf8_span(text, n); at < n; at += engram_utf8_span(text + at, n - at))
        text[at] = '?';
}
