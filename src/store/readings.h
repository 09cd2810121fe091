/* Readers, and what they have made of each passage. A reader is one way of using one model: for
 * search keys, for a kind of fingerprint, or for embeddings. */
#ifndef ENGRAM_STORE_READINGS_H
#define ENGRAM_STORE_READINGS_H

#include "store/store.h"

/* Sets *reader to 0 if the maker is not one. Otherwise appends its profile, if that is wanted. */
engram_status engram_store_find_reader(engram_store *store, const engram_digest *maker,
                                       int64_t *reader, engram_buffer *profile, engram_error *err);

/* Replaces any profile that the maker had, and drops the readings made with that. */
engram_status engram_store_put_reader(engram_store *store, const engram_digest *maker,
                                      const engram_buffer *profile, int64_t *reader,
                                      engram_error *err);

/* n_tokens is 0 for a vector of the whole passage. Does nothing if the passage has gone meanwhile.
 */
engram_status engram_store_put_reading(engram_store *store, int64_t reader,
                                       const engram_digest *passage, size_t n_tokens,
                                       const engram_buffer *keys, engram_error *err);

/* Makes a passage unread again. */
engram_status engram_store_drop_reading(engram_store *store, int64_t reader,
                                        const engram_digest *passage, engram_error *err);

/* The bytes of text that a reader has yet to read, in one space or if that is NULL in all. */
engram_status engram_store_unread_bytes(engram_store *store, int64_t reader, const char *space,
                                        uint64_t *out, engram_error *err);

/* Removes the readings and KV of passages that were removed and have not come back, and the
 * anchors of imports that were removed. */
engram_status engram_store_sweep(engram_store *store, uint64_t *n_freed, engram_error *err);

#endif
