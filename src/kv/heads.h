/* A geometry's heads in one list, in the order that codecs store them: layer by layer, and within
 * a layer the keys' heads and then the values'. Their dimensions, end to end, are the channels. */
#ifndef ENGRAM_KV_HEADS_H
#define ENGRAM_KV_HEADS_H

#include "kv/geometry.h"

typedef struct {
    size_t layer;
    bool of_keys;
    size_t index; /* among the layer's KV heads */
    size_t dim;
    size_t channel; /* its first */
} engram_head;

typedef struct {
    engram_head *all;
    size_t n, n_channels;
    size_t starts[ENGRAM_MAX_LAYERS + 1]; /* each layer's first head, and last of all n */
} engram_heads;

/* Returns false if out of memory; free the list either way. */
bool engram_heads_init(engram_heads *heads, const engram_geometry *geometry);
void engram_heads_free(engram_heads *heads);

#endif
