/* A query in all the forms that a search can use. Models make them; recall/ needs none. */
#ifndef ENGRAM_RECALL_CLUES_H
#define ENGRAM_RECALL_CLUES_H

#include "recall/gallery.h"
#include "recall/shelf.h"

/* The scan's cost grows with the query, and the heads were chosen on single sentences. */
enum { ENGRAM_MAX_QUERY_TOKENS = 256 };

/* Start from {.text = the query}. */
typedef struct {
    const char *text; /* borrowed */

    engram_queries queries; /* has no tokens unless a model that has read the store read this */
    engram_sketcher sketcher;
    bool telling[ENGRAM_MAX_QUERY_TOKENS]; /* the tokens that are more than grammar; at least one */

    engram_vector_query fingerprint, embedding;
} engram_clues;

#endif
