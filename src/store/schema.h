#ifndef ENGRAM_STORE_SCHEMA_H
#define ENGRAM_STORE_SCHEMA_H

#include "store/store.h"

/* Brings the catalogue to the current version. One that is newer, or is not Engram's, is refused
 * untouched; one that is still blank is ENGRAM_ERR_NOT_FOUND unless `create`. */
engram_status engram_schema_ensure(engram_store *store, bool create, engram_error *err);

/* Fails if the store could not be upgraded. Call it before changing anything that an upgrade makes.
 */
engram_status engram_schema_check_current(engram_store *store, engram_error *err);

#endif
