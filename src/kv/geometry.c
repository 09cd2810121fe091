#include "kv/geometry.h"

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

void engram_shape_put(engram_buffer *out, const engram_geometry *geometry)
{
    engram_buffer_put_u32(out, (uint32_t)geometry->n_layers);
    for (size_t i = 0; i < geometry->n_layers; i++) {
        engram_buffer_put_u32(out, (uint32_t)geometry->layers[i].n_kv_heads);
        engram_buffer_put_u32(out, (uint32_t)geometry->layers[i].key_dim);
        engram_buffer_put_u32(out, (uint32_t)geometry->layers[i].value_dim);
    }
}

void engram_shape_expect(engram_reader *r, const engram_geometry *geometry)
{
    engram_expect_u32(r, geometry->n_layers);
    for (size_t i = 0; i < geometry->n_layers; i++) {
        engram_expect_u32(r, geometry->layers[i].n_kv_heads);
        engram_expect_u32(r, geometry->layers[i].key_dim);
        engram_expect_u32(r, geometry->layers[i].value_dim);
    }
}
