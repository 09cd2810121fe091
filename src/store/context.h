/* What surrounds a passage: the passages beside it, and its document's metadata. */
#ifndef ENGRAM_STORE_CONTEXT_H
#define ENGRAM_STORE_CONTEXT_H

#include "store/store.h"

enum { ENGRAM_REACH = 2 }; /* passages on either side */

typedef struct {
    int64_t passage, document; /* both 0 if there is none */
    size_t size;               /* of its text */
} engram_place;

/* The passage is at [ENGRAM_REACH], between those before and after it. Past the ends of its
 * document come the documents that were added next to it, so long as each goes on from the last: it
 * is in the same space and has at least half of the same metadata, as the turns of a conversation
 * do. */
typedef struct {
    engram_place places[2 * ENGRAM_REACH + 1];
} engram_surroundings;

/* Of each of n passages. Asking for many at once spares round trips to a server. */
engram_status engram_store_surroundings_of(engram_store *store, const int64_t *passages, size_t n,
                                           engram_surroundings *out, engram_error *err);

static inline engram_status engram_store_surroundings(engram_store *store, int64_t passage,
                                                      engram_surroundings *out, engram_error *err)
{
    return engram_store_surroundings_of(store, &passage, 1, out, err);
}

/* Whether two passages are different texts, in different documents. */
engram_status engram_store_are_rivals(engram_store *store, int64_t a, int64_t b, bool *out,
                                      engram_error *err);

/* Appends to each of n buffers the first values of its passage's document's metadata, a line each,
 * cut to a label's length. */
engram_status engram_store_labels_of(engram_store *store, const int64_t *passages, size_t n,
                                     engram_buffer *out, engram_error *err);

#endif
