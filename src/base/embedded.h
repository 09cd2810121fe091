/* A file that the build has put in the program. cmake/Embed.cmake names page.css
 * engram_embedded_page_css. */
#ifndef ENGRAM_BASE_EMBEDDED_H
#define ENGRAM_BASE_EMBEDDED_H

#include <stddef.h>

typedef struct {
    const void *bytes;
    size_t size;
} engram_embedded;

#endif
