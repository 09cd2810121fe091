/* Removing objects from cold stores. All of it is done outside any transaction, and what a site
 * that is down keeps from being removed stays condemned, for a later call. */
#ifndef ENGRAM_MEMORY_PURGE_H
#define ENGRAM_MEMORY_PURGE_H

#include "memory/tiers.h"
#include "store/cold_vault.h"

/* Removes what has just been condemned, as by forgetting, and adds it to the tally. It does not
 * wait long, and since the catalogue has changed already, a failure is only a warning. */
void engram_purge_condemned(engram *memory);

/* Removes all that is condemned, past its time, or over the budget. */
engram_status engram_purge_due(engram *memory, const engram_tiers *tiers, engram_pace pace,
                               engram_error *err);

/* Lists a place, and condemns what it and the catalogue disagree on. It looks at no object but the
 * store's own. Writes that are still under way are condemned too, and their KV stays warm. */
engram_status engram_purge_strays(engram *memory, const char *place, engram_error *err);

#endif
