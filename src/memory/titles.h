/* Titles that passages repeat.
 *
 * Under the same title as the passage before it, a passage begins with the very same KV. That says
 * nothing new, and yet draws attention as if it did, which a title that is reread does not. */
#ifndef ENGRAM_MEMORY_TITLES_H
#define ENGRAM_MEMORY_TITLES_H

#include "memory/question.h"

/* Takes those tokens out of a context that holds the question's passages. */
engram_status engram_hide_repeated_titles(const engram_question *q, engram_context *context,
                                          engram_error *err);

#endif
