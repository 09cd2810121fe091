/* Checking someone else's prefix, by computing a sample of it again. */
#ifndef ENGRAM_MEMORY_AUDIT_H
#define ENGRAM_MEMORY_AUDIT_H

#include "memory/prefix.h"

typedef struct {
    size_t n_tokens;        /* whose KV was compared */
    bool snapshot_is_taken; /* on trust, since only reading everything could check it */
} engram_audit;

/* The prefix has all its parts, for this context, which is left holding anything. KV that is not
 * what the model makes of the tokens, or of which nothing can be checked, is ENGRAM_ERR_INVALID. */
engram_status engram_audit_prefix(engram_engine *engine, engram_context *context,
                                  const engram_prefix *prefix, engram_audit *out,
                                  engram_error *err);

#endif
