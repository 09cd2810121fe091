/* Pages. A PDF's text has a form feed between each two, and its metadata says that it is a PDF's.
 * Nothing else is stored, so page numbers survive any export that keeps those two. */
#ifndef ENGRAM_TEXT_PAGES_H
#define ENGRAM_TEXT_PAGES_H

#include "text/space.h"

/* As it stands in the metadata, before their number. */
#define ENGRAM_PAGES_KEY "\"pdf\":{\"pages\":"

static inline bool engram_has_pages(const char *metadata)
{
    return strstr(metadata, ENGRAM_PAGES_KEY) != NULL;
}

/* The pages, from 1, on which a passage's words begin and end, if n_before pages end before it. */
static inline void engram_find_pages(const char *text, uint64_t n_before, uint64_t *first,
                                     uint64_t *last)
{
    size_t end = engram_space_trim(text, strlen(text)), begin = engram_space_span(text, end);
    *first = n_before + 1 + engram_count_bytes(text, begin, '\f');
    *last = *first + engram_count_bytes(text + begin, end - begin, '\f');
}

#endif
