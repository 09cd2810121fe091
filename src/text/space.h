/* ASCII white space, whatever the locale. */
#ifndef ENGRAM_TEXT_SPACE_H
#define ENGRAM_TEXT_SPACE_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline bool engram_is_space(int32_t c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* The length of the white space that text[0..n) starts with. */
static inline size_t engram_space_span(const char *text, size_t n)
{
    size_t at = 0;
    while (at < n && engram_is_space(text[at])) at++;
    return at;
}

/* The length of text[0..n) without the white space at its end. */
static inline size_t engram_space_trim(const char *text, size_t n)
{
    while (n > 0 && engram_is_space(text[n - 1])) n--;
    return n;
}

/* The length of the first line of text[0..n), without its line feed. */
static inline size_t engram_line_length(const char *text, size_t n)
{
    const char *feed = memchr(text, '\n', n);
    return feed ? (size_t)(feed - text) : n;
}

/* Whether a word is in a list of words, each of which has a space after it. */
static inline bool engram_is_among(const char *word, const char *list)
{
    size_t n = strlen(word);
    for (const char *at = list; n > 0 && (at = strstr(at, word)); at++)
        if ((at == list || at[-1] == ' ') && at[n] == ' ') return true;
    return false;
}

static inline uint64_t engram_count_bytes(const char *text, size_t n, char byte)
{
    uint64_t count = 0;
    for (size_t i = 0; i < n; i++) count += text[i] == byte;
    return count;
}

static inline uint64_t engram_count_line_feeds(const char *text, size_t n)
{
    return engram_count_bytes(text, n, '\n');
}

#endif
