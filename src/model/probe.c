#include "model/probe.h"

#include "model/graph.h"
#include "model/rotation.h"

#include <ggml-backend.h>

/* Steps back over the transform that a quantised cache's rows go through, and gives its size. Its
 * matrix is the one that is not among the weights. */
static const struct ggml_tensor *before_mixing(const struct ggml_tensor *rows, size_t *block)
{
    const struct ggml_tensor *node = engram_node_producer(rows), *matrix = node->src[0];
    bool mixed = node->op == GGML_OP_MUL_MAT && matrix->ne[0] == matrix->ne[1] &&
                 matrix->ne[0] <= ENGRAM_MAX_HEAD_DIM && matrix->buffer &&
                 ggml_backend_buffer_get_usage(matrix->buffer) != GGML_BACKEND_BUFFER_USAGE_WEIGHTS;
    *block = mixed ? (size_t)matrix->ne[0] : 0;
    return mixed ? node->src[1] : rows;
}

static bool note_rope(engram_probe *probe, const struct ggml_tensor *keys, engram_layer *layer)
{
    engram_rotation rotation;
    bool known = engram_rotation_of(keys, &rotation);
    if (rotation.short_context > 0) probe->short_context = rotation.short_context;

    engram_geometry *geometry = &probe->geometry;
    for (layer->rope = 0; layer->rope < geometry->n_ropes; layer->rope++)
        if (engram_digest_equal(&probe->rope_names[layer->rope], &rotation.name)) return known;
    if (geometry->n_ropes == ENGRAM_MAX_ROPES) return false;
    probe->rope_names[layer->rope] = rotation.name;
    geometry->ropes[geometry->n_ropes++] = rotation.rope;
    return known;
}

/* The layer that has written to its cache and has yet to attend, if it is at this depth. */
static engram_layer *pending(engram_probe *probe, size_t depth)
{
    if (!probe->awaits_attention) return NULL;
    engram_layer *layer = &probe->geometry.layers[probe->geometry.n_layers - 1];
    return layer->depth == depth ? layer : NULL;
}

/* The same, or else a new one. Metal and Vulkan may write a layer's values before its keys. */
static engram_layer *writer(engram_probe *probe, size_t depth)
{
    engram_geometry *geometry = &probe->geometry;
    if (probe->awaits_attention) return pending(probe, depth);
    if (geometry->n_layers > 0 && depth <= geometry->layers[geometry->n_layers - 1].depth)
        return NULL;
    probe->awaits_attention = probe->awaits_keys = true;
    engram_layer *layer = &geometry->layers[geometry->n_layers++];
    *layer = (engram_layer){.depth = depth};
    return layer;
}

static bool note_keys(engram_probe *probe, const struct ggml_tensor *node, engram_layer *layer)
{
    if (!layer || !probe->awaits_keys) return false;
    probe->awaits_keys = false;
    uint8_t mark = 0;
    if (probe->marked) ggml_backend_tensor_get(node->view_src, &mark, 0, sizeof mark);
    layer->sliding = mark != 0;
    size_t *block = &probe->blocks[ENGRAM_KEYS][probe->geometry.n_layers - 1];
    return note_rope(probe, before_mixing(node->src[0], block), layer);
}

static bool note_values(engram_probe *probe, const struct ggml_tensor *node, engram_layer *layer)
{
    if (!layer) return false;
    /* For now the width of all heads: their number shows only when the layer attends. A transposed
     * cache pads every layer to the widest, which its images do not. */
    const struct ggml_tensor *values = engram_node_producer(node->src[0]);
    layer->value_dim = (size_t)(values->op == GGML_OP_PAD ? values->src[0] : node->view_src)->ne[0];
    before_mixing(node->src[0], &probe->blocks[ENGRAM_VALUES][probe->geometry.n_layers - 1]);
    return true;
}

static bool fits(size_t dim)
{
    return dim > 0 && dim % 2 == 0 && dim <= ENGRAM_MAX_HEAD_DIM;
}

static bool note_attention(engram_probe *probe, const struct ggml_tensor *node,
                           const struct ggml_tensor *queries, engram_layer *layer)
{
    if (!layer) return true; /* it shares an earlier layer's KV */
    if (probe->awaits_keys) return false;
    bool flash = node->op == GGML_OP_FLASH_ATTN_EXT;
    const struct ggml_tensor *keys = node->src[flash ? 1 : 0];
    const engram_rope *rope = &probe->geometry.ropes[layer->rope];
    layer->n_heads = (size_t)queries->ne[2];
    layer->n_kv_heads = (size_t)keys->ne[2];
    layer->key_dim = (size_t)keys->ne[0];
    layer->value_dim /= layer->n_kv_heads;
    if (layer->value_dim == 0 && layer->n_kv_heads == 1)
        layer->latent_dim = rope->n_pairs > 0 ? rope->offset : layer->key_dim;
    if (flash) memcpy(&layer->scale, node->op_params, sizeof layer->scale);
    probe->awaits_attention = false;
    probe->awaits_softmax = !flash;
    return queries->type == GGML_TYPE_F32 && queries->nb[0] == sizeof(float) &&
           fits(layer->key_dim) && fits(engram_content_dim(layer)) &&
           layer->n_heads % layer->n_kv_heads == 0 &&
           rope->offset + 2 * rope->n_pairs <= layer->key_dim;
}

void engram_probe_node(engram_probe *probe, const struct ggml_tensor *node)
{
    if (probe->irregular) return;
    size_t depth = 0;
    const struct ggml_tensor *queries = engram_node_queries(node, &depth);
    if (queries) {
        probe->irregular = !note_attention(probe, node, queries, pending(probe, depth));
    } else if (engram_node_rows(node, ENGRAM_KEYS, &depth)) {
        probe->irregular = !note_keys(probe, node, writer(probe, depth));
    } else if (engram_node_rows(node, ENGRAM_VALUES, &depth)) {
        probe->irregular = !note_values(probe, node, writer(probe, depth));
    } else if (node->op == GGML_OP_SOFT_MAX && probe->awaits_softmax) {
        engram_layer *layer = &probe->geometry.layers[probe->geometry.n_layers - 1];
        memcpy(&layer->scale, node->op_params, sizeof layer->scale);
        probe->awaits_softmax = false;
    }
}

/* Whether the bank holds just the geometry's layers of its kind. */
static bool accounts_for(const engram_geometry *geometry, const engram_bank_shape *shape,
                         bool sliding)
{
    size_t n = 0;
    for (size_t i = 0; i < geometry->n_layers; i++) {
        const engram_layer *layer = &geometry->layers[i];
        if (layer->sliding != sliding) continue;
        if (n == shape->n_layers) return false;
        size_t n_values = shape->n_sides > 1 ? engram_row_width(shape->rows[ENGRAM_VALUES][n]) : 0;
        if (engram_row_width(shape->rows[ENGRAM_KEYS][n++]) != engram_key_width(layer) ||
            n_values != engram_value_width(layer))
            return false;
    }
    return n == shape->n_layers;
}

void engram_probe_finish(engram_probe *probe, const engram_image *pattern)
{
    engram_geometry *geometry = &probe->geometry;
    geometry->recurrent = engram_image_has(pattern, ENGRAM_RECURRENT);
    if (probe->awaits_attention ||
        !accounts_for(geometry, &pattern->banks[ENGRAM_FULL].shape, false) ||
        !accounts_for(geometry, &pattern->banks[ENGRAM_WINDOW].shape, true))
        probe->irregular = true;
}

const engram_geometry *engram_probe_geometry(const engram_probe *probe)
{
    return probe->geometry.n_layers > 0 && !probe->irregular ? &probe->geometry : NULL;
}

engram_digest engram_probe_name(const engram_probe *probe, const engram_digest *weights)
{
    return engram_digest_chain(weights, probe->rope_names,
                               probe->geometry.n_ropes * sizeof *probe->rope_names);
}
