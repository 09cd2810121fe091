/* The codebooks that stored KV names, each under the digest of its bytes. */
#ifndef ENGRAM_STORE_CODEBOOKS_H
#define ENGRAM_STORE_CODEBOOKS_H

#include "store/store.h"

/* Both append nothing if there is none. The second finds the one that was put for a purpose. */
engram_status engram_store_get_codebook(engram_store *store, const engram_digest *id,
                                        engram_buffer *out, engram_error *err);
engram_status engram_store_find_codebook(engram_store *store, const engram_digest *purpose,
                                         engram_buffer *out, engram_error *err);

/* Adds it or repairs it, inside the caller's transaction. `purpose` may be NULL. */
engram_status engram_store_put_codebook(engram_store *store, const engram_digest *id,
                                        const engram_digest *purpose, const engram_buffer *bytes,
                                        engram_error *err);

#endif
