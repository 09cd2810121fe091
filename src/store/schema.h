#ifndef ENGRAM_STORE_SCHEMA_H
#define ENGRAM_STORE_SCHEMA_H

#include "store/backend.h"

/* Fails if the store could not be upgraded. Call it before changing anything that an upgrade makes.
 */
static inline engram_status engram_schema_check_current(engram_store *store, engram_error *err)
{
    return store->outdated ? engram_store_check_writable(store, err) : ENGRAM_OK;
}

/* Refuses a catalogue whose version is beyond the `latest` that its back end knows. */
static inline engram_status engram_schema_check_version(const engram_store *store, size_t version,
                                                        size_t latest, engram_error *err)
{
    if (version <= latest) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                       "%s: made by a newer Engram (store version %zu; this one reads up to %zu)",
                       store->path, version, latest);
}

#endif
