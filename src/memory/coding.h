/* How an engine stores passages' KV. */
#ifndef ENGRAM_MEMORY_CODING_H
#define ENGRAM_MEMORY_CODING_H

#include "memory/held.h"

/* Start from {0}. */
typedef struct {
    const engram_codec *codec; /* for new passages; NULL until one is made */
} engram_coding;

void engram_coding_free(engram_coding *coding);

/* As engram_held_fetch(), for a passage. */
engram_status engram_coding_fetch(engram_engine *engine, engram_held *held, engram_error *err);

/* As engram_held_make(), for a passage. */
engram_status engram_coding_make(engram_engine *engine, const engram_state *state,
                                 engram_held *held, engram_error *err);

#endif
