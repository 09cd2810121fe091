#include "model/pool.h"

#include "base/number.h"
#include "model/context_internal.h"

static const struct ggml_tensor *written(const struct ggml_tensor *node, engram_side side,
                                         size_t *layer)
{
    const struct ggml_tensor *rows =
        side == ENGRAM_KEYS ? engram_node_keys(node, layer) : engram_node_values(node, layer);
    return rows && rows->type == GGML_TYPE_F32 && *layer < ENGRAM_MAX_LAYERS ? rows : NULL;
}

typedef struct {
    engram_caches *caches;
    uintptr_t cells[ENGRAM_MAX_LAYERS]; /* the input that tells a layer where to write */
} census;

static bool watch_caches(const struct ggml_tensor *node, bool ask, void *user)
{
    census *c = user;
    size_t layer = 0;
    for (engram_side side = ENGRAM_KEYS; side <= ENGRAM_VALUES; side++) {
        if (!written(node, side, &layer)) continue;
        c->caches->widths[side][layer] = (size_t)node->view_src->ne[0];
        c->caches->n_layers = engram_max(c->caches->n_layers, layer + 1);
        if (side == ENGRAM_KEYS) c->cells[layer] = (uintptr_t)node->src[1];
    }
    return !ask;
}

/* llama.cpp does not say which layers slide. But the layers of a cache share an input, and it makes
 * the global cache's first. */
static void find_sliding(census *c)
{
    uintptr_t global = UINTPTR_MAX;
    for (size_t i = 0; i < c->caches->n_layers; i++)
        if (c->cells[i] && c->cells[i] < global) global = c->cells[i];
    for (size_t i = 0; i < c->caches->n_layers; i++) c->caches->sliding[i] = c->cells[i] > global;
}

engram_status engram_context_caches(engram_context *context, engram_caches *out, engram_error *err)
{
    census c = {.caches = out};
    *out = (engram_caches){0};
    engram_context_clear(context, 0);
    context->watcher = watch_caches;
    context->watcher_user = &c;
    engram_status st =
        engram_context_extend(context, (engram_run){&(engram_token){0}, 1}, false, err);
    context->watcher = NULL;
    if (llama_model_n_swa(context->model->llama) > 0) find_sliding(&c);
    return st;
}

typedef struct {
    const engram_tap *tap;
    engram_spans spans;
    float *means;
    engram_buffer scratch;
    size_t first, n_batched; /* the tokens of this batch */
    bool finished;
} pool;

/* The tensor may be on a GPU, so it is fetched whole. Its tokens lie one after another. */
static void add_layer(pool *p, const struct ggml_tensor *rows, size_t layer)
{
    engram_buffer_truncate(&p->scratch, 0);
    float *numbers = engram_buffer_extend(&p->scratch, ggml_nbytes(rows));
    if (!numbers) return;
    ggml_backend_tensor_get(rows, numbers, 0, ggml_nbytes(rows));

    size_t width = p->tap->widths[layer];
    size_t stride = ggml_is_contiguous(rows) ? width : rows->nb[1] / sizeof *numbers;
    for (size_t span = 0; span < p->spans.n; span++) {
        size_t start = p->spans.bounds[span], end = p->spans.bounds[span + 1];
        float *mean = p->means + span * p->tap->width + p->tap->offsets[layer];
        size_t stop = engram_min(end, p->first + p->n_batched);
        for (size_t token = engram_max(start, p->first); token < stop; token++)
            for (size_t i = 0; i < width; i++)
                mean[i] += numbers[(token - p->first) * stride + i] / (float)(end - start);
    }
}

static bool watch_tap(const struct ggml_tensor *node, bool ask, void *user)
{
    pool *p = user;
    /* A graph may be split among devices, and a refusal ends only the current part. */
    if (p->finished) return ask;

    size_t layer = 0;
    const struct ggml_tensor *rows = written(node, p->tap->side, &layer);
    if (!rows || p->tap->widths[layer] == 0) return !ask;
    if (ask) return true;
    add_layer(p, rows, layer);
    p->finished = layer == p->tap->last_layer;
    return !p->finished;
}

engram_status engram_context_pool(engram_context *context, engram_run run, engram_spans spans,
                                  const engram_tap *tap, float *means, engram_error *err)
{
    pool p = {.tap = tap, .spans = spans, .means = means};
    memset(means, 0, spans.n * tap->width * sizeof *means);
    context->watcher = watch_tap;
    context->watcher_user = &p;
    engram_status st = ENGRAM_OK;
    for (; st == ENGRAM_OK && p.first < run.n_tokens; p.first += p.n_batched) {
        p.n_batched = engram_min(context->batch_size, run.n_tokens - p.first);
        p.finished = false;
        st = engram_context_extend(context, (engram_run){run.tokens + p.first, p.n_batched}, false,
                                   err);
    }
    context->watcher = NULL;
    if (st == ENGRAM_OK) st = engram_buffer_status(&p.scratch, err);
    engram_buffer_free(&p.scratch);
    return st;
}
