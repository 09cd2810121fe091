/* The little UTF-8 that every layer needs, with no library, since libengram_vec has none.
 * Unicode proper is the business of text/. */
#ifndef ENGRAM_BASE_UTF8_H
#define ENGRAM_BASE_UTF8_H

#include <stdbool.h>
#include <stddef.h>

/* The length of the longest start of text[0..n) that is well-formed. */
size_t engram_utf8_span(const char *text, size_t n);

/* Whether the NUL-terminated text is well-formed. */
bool engram_utf8_valid(const char *text);

/* The length of text[0..n) without a last character that still lacks bytes. */
size_t engram_utf8_whole(const char *text, size_t n);

/* Replaces each ill-formed byte with '?'. */
void engram_utf8_scrub(char *text, size_t n);

#endif
