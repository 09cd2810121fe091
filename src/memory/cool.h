/* Moving passages' KV down through the tiers: from the store to the cold store, and out of that. */
#ifndef ENGRAM_MEMORY_COOL_H
#define ENGRAM_MEMORY_COOL_H

#include "base/error.h"

/* Does what is due, but moves at most max_blocks, which it adds to the tally's n_cooled. If nothing
 * is due it only looks, and loads no model. A cold store that fails is a warning, once for each
 * outage, and is then left alone for a while. The store is open, and in no transaction. */
engram_status engram_cool(engram *memory, size_t max_blocks, engram_error *err);

#endif
