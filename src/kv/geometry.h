/* The shape of a model's attention, as learnt from its compute graph. */
#ifndef ENGRAM_KV_GEOMETRY_H
#define ENGRAM_KV_GEOMETRY_H

#include "base/buffer.h"
#include "base/reader.h"

enum {
    ENGRAM_MAX_LAYERS = 256,
    ENGRAM_MAX_HEAD_DIM = 1024,
    ENGRAM_MAX_PAIRS = 256,
    ENGRAM_MAX_ROPES = 4
};

/* At position p, RoPE turns pair j by p * inv_freq[j] and multiplies it by `gain`. Dimensions
 * outside the pairs are left alone, so a layer without RoPE has no pairs. */
typedef struct {
    size_t n_pairs;
    size_t offset; /* of the pairs in a head: under MLA they follow the latent */
    bool split;    /* pair j is (j, j + n_pairs), as in GPT-NeoX, and not (2j, 2j + 1) */
    float gain;
    float inv_freq[ENGRAM_MAX_PAIRS];
} engram_rope;

/* One that writes keys to a cache. Recurrent layers do not, nor those that share another's. */
typedef struct {
    size_t n_heads, n_kv_heads;
    size_t key_dim, value_dim; /* per head; both even. Under MLA there are no values: 0 */
    size_t rope;               /* an index into ropes */
    float scale;               /* of q.k, before the softmax */
    size_t depth;              /* its place among all the model's layers */
    bool sliding;              /* it is in the second cache, which holds only a window */
    size_t latent_dim;         /* under MLA, the start of a key, which also serves as its value */
} engram_layer;

typedef struct {
    size_t n_layers, n_ropes;
    engram_layer layers[ENGRAM_MAX_LAYERS];
    engram_rope ropes[ENGRAM_MAX_ROPES];
    bool recurrent; /* the model also has recurrent layers, so KV is not all that it remembers */
} engram_geometry;

/* Numbers per token. */
static inline size_t engram_key_width(const engram_layer *layer)
{
    return layer->n_kv_heads * layer->key_dim;
}

static inline size_t engram_value_width(const engram_layer *layer)
{
    return layer->n_kv_heads * layer->value_dim;
}

/* Of keys and values together. */
static inline size_t engram_layer_width(const engram_layer *layer)
{
    return engram_key_width(layer) + engram_value_width(layer);
}

/* A token's content is what attending to it yields: its values, or under MLA its latent. */
static inline size_t engram_content_dim(const engram_layer *layer)
{
    return layer->value_dim > 0 ? layer->value_dim : layer->latent_dim;
}

static inline size_t engram_content_width(const engram_layer *layer)
{
    return layer->n_kv_heads * engram_content_dim(layer);
}

/* Stored KV begins with its shape, so that it can be read without the model. */
void engram_shape_put(engram_buffer *out, const engram_geometry *geometry);

/* Fails the reader unless the shape is this geometry's. */
void engram_shape_expect(engram_reader *r, const engram_geometry *geometry);

#endif
