/* Reaching FTS5 from C. Private to store/. */
#ifndef ENGRAM_STORE_FTS_H
#define ENGRAM_STORE_FTS_H

#include "store/sql.h"

/* Borrows the interface for as long as the store is open. */
engram_status engram_fts_find(engram_store *store, fts5_api **out, engram_error *err);

#endif
