/* Copying a store, between back ends or within one. */
#ifndef ENGRAM_STORE_COPY_H
#define ENGRAM_STORE_COPY_H

#include "store/store.h"

/* Copies one moment of `from` into a store that holds nothing, whole or not at all, and counts it
 * in the tally. Call it outside any transaction of either. */
engram_status engram_store_copy(engram_store *from, engram_store *to, bool with_kv,
                                engram_tally *tally, engram_error *err);

#endif
