#include "model/graph.h"

#include "model/backend.h"

#include <ggml-backend.h>
#include <stdlib.h>

/* Whether the tensor is a view of one of a layer's caches; `prefix` says which. A node that runs on
 * another device than the cache's gets a copy of the view, of which only the name tells that:
 * "CUDA0#cache_k_l3 (view) (permuted)#0". */
static bool in_cache(const struct ggml_tensor *tensor, const char *prefix, size_t *depth)
{
    const char *name = tensor->view_src ? tensor->view_src->name : tensor->name;
    const char *device_end = strchr(name, '#');
    if (device_end) name = device_end + 1;
    if (strncmp(name, prefix, strlen(prefix)) != 0) return false;
    *depth = strtoul(name + strlen(prefix), NULL, 10);
    return *depth < ENGRAM_MAX_LAYERS;
}

static const char *const cache_names[] = {
    [ENGRAM_KEYS] = "cache_k_l", [ENGRAM_VALUES] = "cache_v_l"};

const struct ggml_tensor *engram_node_queries(const struct ggml_tensor *node, size_t *depth)
{
    const char *keys = cache_names[ENGRAM_KEYS];
    if (node->op == GGML_OP_FLASH_ATTN_EXT && in_cache(node->src[1], keys, depth))
        return node->src[0];
    if (node->op != GGML_OP_MUL_MAT || !in_cache(node->src[0], keys, depth)) return NULL;
    /* Under MLA, a narrower view of the keys serves as the values. */
    bool whole = node->src[0]->op == GGML_OP_PERMUTE || strstr(node->src[0]->name, "(permuted)#");
    return whole ? node->src[1] : NULL;
}

const struct ggml_tensor *engram_node_rows(const struct ggml_tensor *node, engram_side side,
                                           size_t *depth)
{
    bool writes = node->op == GGML_OP_SET_ROWS && in_cache(node, cache_names[side], depth);
    return writes && node->src[0]->type == GGML_TYPE_F32 ? node->src[0] : NULL;
}

bool engram_node_may_fuse(const struct ggml_tensor *node)
{
    return (node->op == GGML_OP_ROPE || node->op == GGML_OP_RMS_NORM) && !engram_backend_is_alone();
}

bool engram_node_is_state(const struct ggml_tensor *node, size_t *depth)
{
    return node->op == GGML_OP_CPY && node->type == GGML_TYPE_F32 && ggml_is_contiguous(node) &&
           in_cache(node, "cache_s_l", depth) && node->view_src->ne[0] > 0 &&
           ggml_nelements(node) == node->view_src->ne[0];
}

const struct ggml_tensor *engram_node_producer(const struct ggml_tensor *tensor)
{
    for (;; tensor = tensor->src[0]) {
        switch (tensor->op) {
        case GGML_OP_VIEW:
        case GGML_OP_RESHAPE:
        case GGML_OP_CONT:
        case GGML_OP_REPEAT:
        case GGML_OP_SCALE:
        case GGML_OP_RMS_NORM: break;
        default: return tensor;
        }
    }
}

float *engram_node_fetch(const struct ggml_tensor *rows, size_t n_tokens, engram_buffer *out)
{
    engram_buffer_truncate(out, 0);
    char *bytes = engram_buffer_extend(out, ggml_nbytes(rows));
    if (!bytes) return NULL;
    ggml_backend_tensor_get(rows, bytes, 0, ggml_nbytes(rows));

    /* Whatever shape they are given for the cache, they lie token by token, perhaps with gaps. */
    size_t size = (size_t)ggml_nelements(rows) / n_tokens * sizeof(float);
    for (size_t token = 1; !ggml_is_contiguous(rows) && token < n_tokens; token++)
        memmove(bytes + token * size, bytes + token * rows->nb[1], size);
    return (float *)bytes;
}
