/* Having the models read a query. This is slow, so it comes before the search's transaction. */
#ifndef ENGRAM_MEMORY_INQUIRY_H
#define ENGRAM_MEMORY_INQUIRY_H

#include "memory/handle.h"
#include "recall/clues.h"

/* Makes the clues that a signal needs. Under ENGRAM_BY_AUTO, one that cannot be made is a warning,
 * unless its model was asked for by name. Free the clues, even on failure. */
engram_status engram_inquire(engram *memory, engram_signal by, engram_clues *clues,
                             engram_error *err);

void engram_clues_free(engram_clues *clues);

#endif
