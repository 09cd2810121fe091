/* What surrounds forgetting. docs/store.md says what is erased, and what may remain. */
#ifndef ENGRAM_MEMORY_ERASE_H
#define ENGRAM_MEMORY_ERASE_H

#include "engram.h"

/* Whether a removal failed for want of room, and is worth trying again since some has been made. */
bool engram_room_was_made(engram *memory, engram_status outcome);

/* Removes the traces of what a transaction has just removed, from the store's files and from the
 * cold store. Since the catalogue has changed already, a failure is only a warning. */
void engram_erase_traces(engram *memory);

/* Forgets all that `engram proxy` has stored, of which no document is the source. */
engram_status engram_forget_prompts(engram *memory, engram_tally *tally, engram_error *err);

#endif
