#include "kv/heads.h"

#include <stdlib.h>

static void add_side(engram_heads *heads, size_t layer, bool of_keys, size_t n, size_t dim)
{
    for (size_t i = 0; dim > 0 && i < n; i++) {
        heads->all[heads->n++] = (engram_head){layer, of_keys, i, dim, heads->n_channels};
        heads->n_channels += dim;
    }
}

bool engram_heads_init(engram_heads *heads, const engram_geometry *geometry)
{
    size_t most = 1;
    for (size_t i = 0; i < geometry->n_layers; i++) most += 2 * geometry->layers[i].n_kv_heads;
    *heads = (engram_heads){calloc(most, sizeof *heads->all)};
    for (size_t i = 0; heads->all && i < geometry->n_layers; i++) {
        const engram_layer *shape = &geometry->layers[i];
        add_side(heads, i, true, shape->n_kv_heads, shape->key_dim);
        add_side(heads, i, false, shape->n_kv_heads, shape->value_dim);
        heads->starts[i + 1] = heads->n;
    }
    return heads->all != NULL;
}

void engram_heads_free(engram_heads *heads)
{
    free(heads->all);
    *heads = (engram_heads){0};
}
