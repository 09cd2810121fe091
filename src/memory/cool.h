/* Moving passages' KV down through the tiers: from the store to the cold store, and out of that. */
#ifndef ENGRAM_MEMORY_COOL_H
#define ENGRAM_MEMORY_COOL_H

#include "memory/tiers.h"

/* Does what is due, but moves at most max_blocks, which it adds to the tally's n_cooled. If nothing
 * is due it only looks, and loads no model. A cold store that fails is a warning, once for each
 * outage, and is then left alone for a while. The store is open, and in no transaction. */
engram_status engram_cool(engram *memory, size_t max_blocks, engram_error *err);

/* The same, but it moves just what the budget would evict for n_bytes more of passages' KV. */
engram_status engram_cool_for(engram *memory, uint64_t n_bytes, engram_error *err);

/* Squares the cold store with the catalogue, and then does all that is due, showing progress. It
 * gives no warning of an outage: the caller looks at the sites. */
engram_status engram_cool_all(engram *memory, const engram_tiers *tiers, engram_error *err);

#endif
