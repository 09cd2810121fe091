/* Catching the model's attention queries and values as it computes them. */
#include "model/context_internal.h"

#include "base/number.h"
#include "kv/rope.h"

typedef struct {
    const engram_probe *probe;
    engram_queries *queries;
    engram_rotor undo;
    engram_buffer scratch;
    size_t last_layer;
    size_t first, n_batched; /* the tokens of this batch */
    size_t layer;            /* the next to attend */
} capture;

/* The tensor may be on a GPU, so it is fetched whole and picked apart here. */
static void copy_queries(capture *c, const struct ggml_tensor *tensor)
{
    engram_buffer_truncate(&c->scratch, 0);
    char *bytes = engram_buffer_extend(&c->scratch, ggml_nbytes(tensor));
    if (!bytes) return;
    ggml_backend_tensor_get(tensor, bytes, 0, ggml_nbytes(tensor));

    const engram_layer *shape = &c->probe->geometry.layers[c->layer];
    float *out = c->queries->layers[c->layer] + c->first * shape->n_heads * shape->key_dim;
    for (size_t token = 0; token < (size_t)tensor->ne[1]; token++) {
        for (size_t head = 0; head < shape->n_heads; head++, out += shape->key_dim) {
            memcpy(out, bytes + token * tensor->nb[1] + head * tensor->nb[2],
                   shape->key_dim * sizeof *out);
            engram_mix(out, shape->key_dim, c->probe->blocks[ENGRAM_KEYS][c->layer]);
            engram_rotor_turn(&c->undo, c->layer, c->first + token, out);
        }
    }
}

static void copy_content(capture *c, const struct ggml_tensor *tensor, engram_side side)
{
    size_t width = engram_content_width(&c->probe->geometry.layers[c->layer]);
    size_t stride = (size_t)ggml_nelements(tensor) / c->n_batched;
    float *out = c->queries->values[c->layer] + c->first * width;
    float *rows = engram_node_fetch(tensor, c->n_batched, &c->scratch);
    for (size_t token = 0; rows && token < c->n_batched; token++) {
        engram_mix(rows + token * stride, stride, c->probe->blocks[side][c->layer]);
        memcpy(out + token * width, rows + token * stride, width * sizeof *out);
    }
}

static bool watch_queries(const struct ggml_tensor *node, bool ask, void *user)
{
    capture *c = user;
    if (c->layer > c->last_layer) return engram_watcher_done(ask);
    if (c->queries->values[c->layer] && engram_node_may_fuse(node)) return true;

    const engram_layer *shape = &c->probe->geometry.layers[c->layer];
    engram_side side = shape->value_dim > 0 ? ENGRAM_VALUES : ENGRAM_KEYS;
    size_t depth = 0;
    const struct ggml_tensor *tensor = engram_node_rows(node, side, &depth);
    if (tensor && depth == shape->depth && c->queries->values[c->layer]) {
        if (!ask) copy_content(c, tensor, side);
        return true;
    }
    tensor = engram_node_queries(node, &depth);
    if (!tensor || depth != shape->depth) return !ask;
    bool wanted = c->queries->layers[c->layer] != NULL;
    if (ask && wanted) return true;
    if (wanted) copy_queries(c, tensor);
    c->layer++;
    return c->layer > c->last_layer ? engram_watcher_done(ask) : !ask;
}

engram_status engram_context_queries(engram_context *context, const engram_token *tokens,
                                     engram_queries *queries, engram_error *err)
{
    const engram_geometry *geometry = engram_context_geometry(context);
    size_t start = context->position, n = queries->n_tokens;
    capture c = {&context->probe, queries};
    for (size_t layer = 0; layer < geometry->n_layers; layer++)
        if (queries->layers[layer] || queries->values[layer]) c.last_layer = layer;

    engram_status st = ENGRAM_OK;
    if (!engram_rotor_init(&c.undo, geometry, start, n, ENGRAM_ROPE_UNDO))
        st = engram_fail_nomem(err);
    context->watcher = watch_queries;
    context->watcher_user = &c;
    for (; st == ENGRAM_OK && c.first < n; c.first += context->batch_size) {
        c.n_batched = engram_min(context->batch_size, n - c.first);
        engram_run batch = {tokens + c.first, c.n_batched};
        c.layer = 0;
        st = engram_context_extend(context, batch, false, err);
        if (st == ENGRAM_OK && c.layer <= c.last_layer)
            st = engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                             "llama.cpp does not show the attention of layer %zu on this device",
                             geometry->layers[c.layer].depth);
    }
    context->watcher = NULL;
    if (geometry->recurrent)
        engram_context_clear(context, 0);
    else
        engram_context_rewind(context, start);

    if (st == ENGRAM_OK) st = engram_buffer_status(&c.scratch, err);
    engram_buffer_free(&c.scratch);
    engram_rotor_free(&c.undo);
    return st;
}
