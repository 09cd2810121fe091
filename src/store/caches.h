/* What the store's model has made of passages, for a bundle to carry out or in. */
#ifndef ENGRAM_STORE_CACHES_H
#define ENGRAM_STORE_CACHES_H

#include "store/store.h"

typedef struct {
    int64_t id;                  /* 0 if the store has none */
    engram_digest name, profile; /* the second is the digest of its stored profile or lens */
} engram_stored_reader;

/* The readers that make the store's search keys and value codes. */
engram_status engram_store_get_searchers(engram_store *store, engram_stored_reader *keys,
                                         engram_stored_reader *values, engram_error *err);

/* Replaces the contents of `out`, with nothing if the reader has not read the passage. */
engram_status engram_store_get_reading(engram_store *store, int64_t reader,
                                       const engram_digest *passage, engram_buffer *out,
                                       engram_error *err);

/* Appends the digests of the different passages of one document, or if that is 0 of a space, or if
 * that is NULL of all but conversations' messages. */
engram_status engram_store_list_digests(engram_store *store, const char *space, int64_t document,
                                        engram_buffer *digests, engram_error *err);

/* Whether some document has the passage, and all that do came from this origin alone. */
engram_status engram_store_is_only_from(engram_store *store, const engram_digest *passage,
                                        const char *origin, bool *out, engram_error *err);

#endif
