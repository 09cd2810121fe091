/* Bringing a passage's KV back from the cold store. */
#ifndef ENGRAM_MEMORY_THAW_H
#define ENGRAM_MEMORY_THAW_H

#include "memory/held.h"
#include "memory/sites.h"

/* Fills an empty buffer from a site that is up, unless that puts it down. An object that is missing
 * or too large is ENGRAM_ERR_CORRUPT. */
engram_status engram_thaw_bytes(engram_site *site, const engram_cold_object *object,
                                engram_buffer *out, engram_error *err);

/* As engram_held_fetch(), for a passage that is not warm. A cold store that is down leaves the
 * piece empty, with one warning for the whole outage. */
engram_status engram_thaw(engram_engine *engine, engram_held *held, engram_error *err);

/* Inside the caller's transaction, counts a use of the cold object that was fetched, and keeps a
 * warm copy if there is room. One that was of no use is condemned. */
engram_status engram_thaw_keep(engram_engine *engine, const engram_held *held, engram_error *err);

#endif
