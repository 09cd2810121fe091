#ifndef ENGRAM_OPS_SNIPPET_H
#define ENGRAM_OPS_SNIPPET_H

#include "base/buffer.h"

/* Appends, on one line, the stretch of a passage that holds the most of the query's words. */
void engram_snippet(const char *text, const char *query, engram_buffer *out);

#endif
