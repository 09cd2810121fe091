#include "base/utf8.h"

#include <string.h>

enum { MAX_CHARACTER = 4 };

/* Of the character that a byte starts; 0 if it starts none. */
static size_t length_of(unsigned char first)
{
    if (first < 0x80) return 1;
    if (first < 0xC2 || first > 0xF4) return 0;
    return 2U + (first >= 0xE0) + (first >= 0xF0);
}

/* Overlong forms, surrogates and numbers past U+10FFFF all show in the second byte. */
static bool is_character(const unsigned char *bytes, size_t length)
{
    for (size_t i = 1; i < length; i++)
        if ((bytes[i] & 0xC0) != 0x80) return false;
    switch (bytes[0]) {
    case 0xE0: return bytes[1] >= 0xA0;
    case 0xED: return bytes[1] < 0xA0;
    case 0xF0: return bytes[1] >= 0x90;
    case 0xF4: return bytes[1] < 0x90;
    default: return true;
    }
}

size_t engram_utf8_span(const char *text, size_t n)
{
    const unsigned char *bytes = (const unsigned char *)text;
    size_t at = 0;
    while (at < n) {
        size_t length = length_of(bytes[at]);
        if (length == 0 || length > n - at || !is_character(bytes + at, length)) break;
        at += length;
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
        return length_of(byte) > have ? n - have : n;
    }
    return n;
}

void engram_utf8_scrub(char *text, size_t n)
{
    for (size_t at = engram_utf8_span(text, n); at < n; at += engram_utf8_span(text + at, n - at))
        text[at] = '?';
}
