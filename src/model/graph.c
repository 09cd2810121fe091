#include "model/graph.h"

#include <ggml-backend.h>
#include <math.h>
#include <stdlib.h>

/* The op_params of a GGML_OP_ROPE node. ggml keeps their layout to itself, so the tests compare the
 * rotation derived from them with llama.cpp's own keys. */
typedef struct {
    int32_t unused_past, n_dims, mode, unused_context, n_original;
    float base, scale, extension, gain, beta_fast, beta_slow;
    int32_t sections[4], offset;
} rope_params;

_Static_assert(sizeof(rope_params) <= GGML_MAX_OP_PARAMS, "ggml's RoPE parameters have changed");

/* Whether the tensor is a view of a layer's cache; `prefix` says of keys or of values. */
static bool in_cache(const struct ggml_tensor *tensor, const char *prefix, size_t *layer)
{
    const char *name = tensor->view_src ? tensor->view_src->name : tensor->name;
    if (strncmp(name, prefix, strlen(prefix)) != 0) return false;
    *layer = strtoul(name + strlen(prefix), NULL, 10);
    return true;
}

static bool in_key_cache(const struct ggml_tensor *tensor, size_t *layer)
{
    return in_cache(tensor, "cache_k_l", layer);
}

const struct ggml_tensor *engram_node_queries(const struct ggml_tensor *node, size_t *layer)
{
    if (node->op == GGML_OP_FLASH_ATTN_EXT && in_key_cache(node->src[1], layer))
        return node->src[0];
    if (node->op == GGML_OP_MUL_MAT && in_key_cache(node->src[0], layer)) return node->src[1];
    return NULL;
}

const struct ggml_tensor *engram_node_keys(const struct ggml_tensor *node, size_t *layer)
{
    return node->op == GGML_OP_SET_ROWS && in_key_cache(node, layer) ? node->src[0] : NULL;
}

const struct ggml_tensor *engram_node_values(const struct ggml_tensor *node, size_t *layer)
{
    return node->op == GGML_OP_SET_ROWS && in_cache(node, "cache_v_l", layer) ? node->src[0] : NULL;
}

/* The node that computed these numbers, behind any change of shape. */
static const struct ggml_tensor *producer(const struct ggml_tensor *tensor)
{
    while (tensor->op == GGML_OP_VIEW || tensor->op == GGML_OP_RESHAPE ||
           tensor->op == GGML_OP_CONT)
        tensor = tensor->src[0];
    return tensor;
}

static void derive_rope(const rope_params *p, const float *factors, engram_rope *rope)
{
    rope->n_pairs = (size_t)p->n_dims / 2;
    rope->split = p->mode == GGML_ROPE_TYPE_NEOX;
    rope->gain = p->gain;

    /* YaRN leaves the fast pairs unscaled, scales the slow ones, and blends those between. */
    float ramp[2] = {0};
    if (p->extension != 0) {
        ggml_rope_yarn_corr_dims(p->n_dims, p->n_original, p->base, p->beta_fast, p->beta_slow,
                                 ramp);
        rope->gain *= 1 + 0.1F * logf(1 / p->scale);
    }
    for (size_t j = 0; j < rope->n_pairs; j++) {
        float along = ((float)j - ramp[0]) / fmaxf(0.001F, ramp[1] - ramp[0]);
        float unscaled = p->extension * (1 - fminf(1, fmaxf(0, along)));
        float frequency = powf(p->base, -2 * (float)j / (float)p->n_dims) / factors[j];
        rope->inv_freq[j] = frequency * (p->scale * (1 - unscaled) + unscaled);
    }
}

/* Keys that come from anything but a RoPE node are taken as not rotated. Where that is wrong, the
 * profile's self-test fails. */
static bool note_rope(engram_probe *probe, const struct ggml_tensor *keys, engram_layer *layer)
{
    struct {
        rope_params params;
        float factors[ENGRAM_MAX_PAIRS];
    } seen = {.params.gain = 1};
    for (size_t j = 0; j < ENGRAM_COUNT(seen.factors); j++) seen.factors[j] = 1;

    if (keys->op == GGML_OP_ROPE) {
        rope_params *p = &seen.params;
        memcpy(p, keys->op_params, sizeof *p);
        if ((p->mode != GGML_ROPE_TYPE_NORMAL && p->mode != GGML_ROPE_TYPE_NEOX) ||
            p->offset != 0 || p->n_dims > 2 * ENGRAM_MAX_PAIRS)
            return false;
        if (keys->src[2])
            ggml_backend_tensor_get(keys->src[2], seen.factors, 0,
                                    (size_t)p->n_dims / 2 * sizeof(float));
    }

    engram_digest name = engram_digest_of(&seen, sizeof seen);
    engram_geometry *geometry = &probe->geometry;
    for (layer->rope = 0; layer->rope < geometry->n_ropes; layer->rope++)
        if (engram_digest_equal(&probe->rope_names[layer->rope], &name)) return true;
    if (geometry->n_ropes == ENGRAM_MAX_ROPES) return false;
    probe->rope_names[layer->rope] = name;
    derive_rope(&seen.params, seen.factors, &geometry->ropes[geometry->n_ropes++]);
    return true;
}

static bool note_write(engram_probe *probe, const struct ggml_tensor *node)
{
    size_t index = 0;
    if (in_key_cache(node, &index))
        return index == probe->n_written++ && index < ENGRAM_MAX_LAYERS &&
               note_rope(probe, producer(node->src[0]), &probe->geometry.layers[index]);
    const struct ggml_tensor *values = engram_node_values(node, &index);
    if (values) {
        if (index >= ENGRAM_MAX_LAYERS || values->type != GGML_TYPE_F32) return false;
        /* For now the width of all heads: their number shows only when the layer attends. */
        probe->geometry.layers[index].value_dim = (size_t)node->view_src->ne[0];
    }
    return true;
}

static bool fits(size_t dim)
{
    return dim > 0 && dim % 2 == 0 && dim <= ENGRAM_MAX_HEAD_DIM;
}

static bool note_attention(engram_probe *probe, const struct ggml_tensor *node,
                           const struct ggml_tensor *queries, size_t index)
{
    if (index != probe->geometry.n_layers || index >= ENGRAM_MAX_LAYERS) return false;
    bool flash = node->op == GGML_OP_FLASH_ATTN_EXT;
    const struct ggml_tensor *keys = node->src[flash ? 1 : 0];
    engram_layer *layer = &probe->geometry.layers[probe->geometry.n_layers++];
    layer->n_heads = (size_t)queries->ne[2];
    layer->n_kv_heads = (size_t)keys->ne[2];
    layer->key_dim = (size_t)keys->ne[0];
    layer->value_dim /= layer->n_kv_heads;
    if (flash) memcpy(&layer->scale, node->op_params, sizeof layer->scale);
    probe->awaits_softmax = !flash;
    return queries->type == GGML_TYPE_F32 && queries->nb[0] == sizeof(float) &&
           fits(layer->key_dim) && fits(layer->value_dim) &&
           layer->n_heads % layer->n_kv_heads == 0 &&
           2 * probe->geometry.ropes[layer->rope].n_pairs <= layer->key_dim;
}

void engram_probe_node(engram_probe *probe, const struct ggml_tensor *node)
{
    if (probe->irregular) return;
    size_t index = 0;
    const struct ggml_tensor *queries = engram_node_queries(node, &index);
    if (queries) {
        probe->irregular = !note_attention(probe, node, queries, index);
    } else if (node->op == GGML_OP_SET_ROWS) {
        probe->irregular = !note_write(probe, node);
    } else if (node->op == GGML_OP_SOFT_MAX && probe->awaits_softmax) {
        engram_layer *layer = &probe->geometry.layers[probe->geometry.n_layers - 1];
        memcpy(&layer->scale, node->op_params, sizeof layer->scale);
        probe->awaits_softmax = false;
    }
}

const engram_geometry *engram_probe_geometry(const engram_probe *probe)
{
    bool whole = probe->n_written > 0 && probe->n_written == probe->geometry.n_layers;
    return whole && !probe->irregular ? &probe->geometry : NULL;
}

engram_digest engram_probe_name(const engram_probe *probe, const engram_digest *weights)
{
    return engram_digest_chain(weights, probe->rope_names,
                               probe->geometry.n_ropes * sizeof *probe->rope_names);
}
