#include "kv/queries.h"

#include <stdlib.h>

bool engram_queries_want(engram_queries *queries, const engram_geometry *geometry, size_t layer)
{
    const engram_layer *shape = &geometry->layers[layer];
    if (!queries->layers[layer])
        queries->layers[layer] =
            calloc(queries->n_tokens * shape->n_heads * shape->key_dim, sizeof(float));
    return queries->layers[layer] != NULL;
}

bool engram_queries_want_values(engram_queries *queries, const engram_geometry *geometry,
                                size_t layer)
{
    size_t width = engram_content_width(&geometry->layers[layer]);
    if (!queries->values[layer])
        queries->values[layer] = calloc(queries->n_tokens * width, sizeof(float));
    return queries->values[layer] != NULL;
}

void engram_queries_free(engram_queries *queries)
{
    for (size_t i = 0; i < ENGRAM_MAX_LAYERS; i++) {
        free(queries->layers[i]);
        free(queries->values[i]);
    }
    *queries = (engram_queries){0};
}
