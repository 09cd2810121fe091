/* Titles that passages repeat.
 *
 * Under the same title as the passage before it, a passage begins with the very same KV. That says
 * nothing new, and yet draws attention as if it did, which a title that is reread does not. */
#ifndef ENGRAM_MEMORY_TITLES_H
#define ENGRAM_MEMORY_TITLES_H

#include "model/context.h"

/* Takes those tokens out of a context that holds the hit's passage from position `first` on. */
engram_status engram_hide_repeated_title(const engram_model *model, const engram_hit *before,
                                         const engram_hit *hit, engram_run passage, size_t first,
                                         engram_context *context, engram_error *err);

#endif
