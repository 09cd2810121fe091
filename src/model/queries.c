/* Catching the model's attention queries and values as it computes them. */
#include "model/context_internal.h"

#include "base/number.h"
#include "kv/rope.h"

typedef struct {
    engram_queries *queries;
    engram_rotor undo;
    engram_buffer scratch;
    size_t last_layer;
    size_t first, n_batched; /* the tokens of this batch */
    bool finished;
} capture;

/* The tensor may be on a GPU, so it is fetched whole and picked apart here. */
static void copy_layer(capture *c, const struct ggml_tensor *tensor, size_t layer)
{
    engram_buffer_truncate(&c->scratch, 0);
    char *bytes = engram_buffer_extend(&c->scratch, ggml_nbytes(tensor));
    if (!bytes) return;
    ggml_backend_tensor_get(tensor, bytes, 0, ggml_nbytes(tensor));

    const engram_layer *shape = &c->undo.geometry->layers[layer];
    float *out = c->queries->layers[layer] + c->first * shape->n_heads * shape->key_dim;
    for (size_t token = 0; token < (size_t)tensor->ne[1]; token++) {
        for (size_t head = 0; head < shape->n_heads; head++, out += shape->key_dim) {
            memcpy(out, bytes + token * tensor->nb[1] + head * tensor->nb[2],
                   shape->key_dim * sizeof *out);
            engram_rotor_turn(&c->undo, layer, c->first + token, out);
        }
    }
}

/* Whatever shape they are given for the cache, a batch's values lie token by token. */
static void copy_values(capture *c, const struct ggml_tensor *tensor, size_t layer)
{
    size_t width = engram_value_width(&c->undo.geometry->layers[layer]);
    float *out = c->queries->values[layer] + c->first * width;
    size_t stride = ggml_is_contiguous(tensor) ? width * sizeof *out : tensor->nb[1];
    for (size_t token = 0; token < c->n_batched; token++)
        ggml_backend_tensor_get(tensor, out + token * width, token * stride, width * sizeof *out);
}

static bool watch_queries(const struct ggml_tensor *node, bool ask, void *user)
{
    capture *c = user;
    /* A graph may be split among devices, and a refusal ends only the current part. */
    if (c->finished) return ask;

    size_t layer = 0;
    const struct ggml_tensor *tensor = engram_node_values(node, &layer);
    if (tensor && c->queries->values[layer]) {
        if (!ask) copy_values(c, tensor, layer);
        return true;
    }
    tensor = engram_node_queries(node, &layer);
    if (!tensor || !(c->queries->layers[layer] || layer == c->last_layer)) return !ask;
    if (ask) return true;
    if (c->queries->layers[layer]) copy_layer(c, tensor, layer);
    c->finished = layer == c->last_layer;
    return !c->finished;
}

engram_status engram_context_queries(engram_context *context, const engram_token *tokens,
                                     engram_queries *queries, engram_error *err)
{
    const engram_geometry *geometry = engram_context_geometry(context);
    size_t start = context->position, n = queries->n_tokens;
    capture c = {.queries = queries};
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
        c.finished = false;
        st = engram_context_extend(context, batch, false, err);
    }
    context->watcher = NULL;
    engram_context_rewind(context, start);

    if (st == ENGRAM_OK) st = engram_buffer_status(&c.scratch, err);
    engram_buffer_free(&c.scratch);
    engram_rotor_free(&c.undo);
    return st;
}
