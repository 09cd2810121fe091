/* Bringing stored passages' KV over to the chosen codec. */
#ifndef ENGRAM_MEMORY_RECODE_H
#define ENGRAM_MEMORY_RECODE_H

#include "memory/engine.h"

/* Recodes the KV of the handle's model and search model, and counts that in its tally. Each lot is
 * committed by itself, and what is in the codec already is passed over, so a second call carries on
 * from an interrupted one. The store is open. */
engram_status engram_recode(engram *memory, engram_error *err);

#endif
