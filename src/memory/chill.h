/* Making a warm block into the bytes that a cold store is to hold. */
#ifndef ENGRAM_MEMORY_CHILL_H
#define ENGRAM_MEMORY_CHILL_H

#include "memory/held.h"

/* Start from {memory}, for any number of blocks. */
typedef struct {
    engram *memory;
    bool lacks_model; /* one has failed to load, and is not tried again */
} engram_chiller;

/* Start from {0}. */
typedef struct {
    const void *bytes; /* NULL if the block has gone, or is damaged */
    size_t size;

    /* If the block was recoded: by which engine and codec, whose codebook the store must keep. */
    engram_engine *engine;
    const engram_codec *codec;

    engram_mapping warm;
    engram_buffer recoded;
} engram_chilled;

/* Recodes a block to the cold codec, loading its model if that is the handle's. It goes as it is if
 * that cannot be done, or would save little, or would ruin it. Free *out, even on failure. */
engram_status engram_chill(engram_chiller *chiller, const engram_warm_block *block,
                           engram_chilled *out, engram_error *err);
void engram_chilled_free(engram_chilled *chilled);

#endif
