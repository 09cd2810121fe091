/* The KV that is in the store itself, as cooling and checking go through it. */
#ifndef ENGRAM_STORE_WARM_H
#define ENGRAM_STORE_WARM_H

#include "store/kv.h"

/* A passage's KV in the store. */
typedef struct {
    engram_digest key, maker, passage;
    int64_t used;
    uint64_t n_bytes;
} engram_warm_block;

/* The bytes of passages' KV in the store, and of prefixes'. */
engram_status engram_store_warm_bytes(engram_store *store, uint64_t *passages, uint64_t *prefixes,
                                      engram_error *err);

/* The bytes of the blocks that were last used before a time. */
engram_status engram_store_stale_bytes(engram_store *store, int64_t before, uint64_t *out,
                                       engram_error *err);

/* The block that was used longest ago, if that was before a time, and no one is moving it. */
engram_status engram_store_stalest(engram_store *store, int64_t before, engram_warm_block *out,
                                   bool *found, engram_error *err);

/* Appends every engram_warm_block. */
engram_status engram_store_list_warm(engram_store *store, bool of_prefixes, engram_buffer *blocks,
                                     engram_error *err);

/* Removes a block from the store, unless it has been used meanwhile, and adds its size to *n_freed,
 * which may be NULL. */
engram_status engram_store_drop_warm(engram_store *store, const engram_warm_block *block,
                                     uint64_t *n_freed, engram_error *err);

#endif
