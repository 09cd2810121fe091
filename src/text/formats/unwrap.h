/* What people leave around data that they paste or export. */
#ifndef ENGRAM_TEXT_FORMATS_UNWRAP_H
#define ENGRAM_TEXT_FORMATS_UNWRAP_H

#include "text/space.h"

/* Narrows a NUL-terminated text to what follows its first lines of // comment, and to the inside of
 * a Markdown fence that holds all the rest. */
static inline void engram_unwrap(const char **text, size_t *n)
{
    const char *start = *text, *end = start + engram_space_trim(start, *n);
    for (;;) {
        const char *line = start + engram_space_span(start, (size_t)(end - start));
        const char *feed = memchr(line, '\n', (size_t)(end - line));
        bool is_fence = feed && strncmp(line, "```", 3) == 0 && strncmp(end - 4, "\n```", 4) == 0;
        if (!is_fence && !(feed && strncmp(line, "// ", 3) == 0)) break;
        start = feed + 1;
        if (is_fence) end -= 3;
    }
    *text = start;
    *n = (size_t)(end - start);
}

#endif
