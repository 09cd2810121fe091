/* How a text ends. */
#ifndef ENGRAM_BASE_SUFFIX_H
#define ENGRAM_BASE_SUFFIX_H

#include <stdbool.h>
#include <string.h>

/* Whether the first n bytes of a text end with a string. They need no NUL. */
static inline bool engram_ends_with(const char *text, size_t n, const char *end)
{
    size_t n_end = strlen(end);
    return n >= n_end && memcmp(text + n - n_end, end, n_end) == 0;
}

#endif
