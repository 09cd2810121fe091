/* Where a passage stands among its document's pages, which form feeds part. */
#ifndef ENGRAM_STORE_PAGES_H
#define ENGRAM_STORE_PAGES_H

#include "store/documents.h"

/* Counts the form feeds in the passages before this one. */
engram_status engram_store_pages_before(engram_store *store, const engram_stored_passage *passage,
                                        uint64_t *n_pages, engram_error *err);

#endif
