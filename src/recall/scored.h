/* What every signal shares: a score for a passage, and a name for what it was computed from. */
#ifndef ENGRAM_RECALL_SCORED_H
#define ENGRAM_RECALL_SCORED_H

#include "store/search.h"

static inline size_t engram_n_scored(const engram_buffer *scored)
{
    return scored->size / sizeof(engram_scored);
}

/* A name that changes with `maker`, with the scope, and with anything searchable in the store. */
engram_status engram_name_contents(engram_store *store, const engram_scope *scope,
                                   const engram_digest *maker, engram_digest *out,
                                   engram_error *err);

#endif
