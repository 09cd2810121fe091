#include "kv/geometry.h"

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
