#include "model/pool.h"

#include "base/number.h"
#include "base/random.h"
#include "model/context_internal.h"

#include <ggml-backend.h>

enum {
    MAX_SKETCH = 1024, /* numbers that a layer's state is folded into */
    STATE_STEP = 16    /* tokens between looks at a state, which forgets as it goes */
};

static bool watch_caches(const struct ggml_tensor *node, bool ask, void *user)
{
    engram_caches *caches = user;
    for (engram_side side = 0; side < ENGRAM_N_SIDES; side++) {
        size_t depth = 0;
        if (caches->recurrent ? !engram_node_is_state(node, &depth)
                              : !engram_node_rows(node, side, &depth))
            continue;
        size_t width = (size_t)node->view_src->ne[0];
        caches->widths[side][depth] = caches->recurrent ? engram_min(width, MAX_SKETCH) : width;
        caches->n_layers = engram_max(caches->n_layers, depth + 1);
    }
    return !ask;
}

engram_status engram_context_caches(engram_context *context, engram_caches *out, engram_error *err)
{
    const engram_geometry *geometry = engram_context_geometry(context);
    if (geometry) {
        engram_caches_of(geometry, out);
        return ENGRAM_OK;
    }
    *out = (engram_caches){.recurrent = llama_model_is_recurrent(context->model->llama)};
    engram_context_clear(context, 0);
    context->watcher = watch_caches;
    context->watcher_user = out;
    engram_status st =
        engram_context_extend(context, (engram_run){&(engram_token){0}, 1}, false, err);
    context->watcher = NULL;
    return st;
}

typedef struct {
    const engram_tap *tap;
    engram_side side; /* that has the tap's numbers */
    engram_spans spans;
    float *means;
    engram_buffer scratch;
    size_t first, n_batched; /* the tokens of this batch */
    size_t span;             /* that the first is in */
    bool finished;
} pool;

static float *mean_of(const pool *p, size_t span, size_t depth)
{
    return p->means + span * p->tap->width + p->tap->offsets[depth];
}

static void add_rows(pool *p, const struct ggml_tensor *rows, size_t depth)
{
    const float *numbers = engram_node_fetch(rows, p->n_batched, &p->scratch);
    size_t stride = (size_t)ggml_nelements(rows) / p->n_batched;
    for (size_t span = p->span; numbers && span < p->spans.n; span++) {
        size_t start = p->spans.bounds[span], end = p->spans.bounds[span + 1];
        float *mean = mean_of(p, span, depth);
        size_t stop = engram_min(end, p->first + p->n_batched);
        for (size_t token = engram_max(start, p->first); token < stop; token++)
            for (size_t i = 0; i < p->tap->widths[depth]; i++)
                mean[i] += numbers[(token - p->first) * stride + i] / (float)(end - start);
    }
}

/* Folding with random signs keeps inner products, give or take noise. */
static void add_state(pool *p, const struct ggml_tensor *state, size_t depth)
{
    const float *numbers = engram_node_fetch(state, 1, &p->scratch);
    if (!numbers || p->span == p->spans.n) return;
    const size_t *bounds = p->spans.bounds + p->span;
    float share = (float)p->n_batched / (float)(bounds[1] - bounds[0]);
    float *mean = mean_of(p, p->span, depth);
    size_t width = p->tap->widths[depth], n = (size_t)ggml_nelements(state);
    uint64_t seed = 42, signs = 0;
    for (size_t i = 0, place = 0; i < n;
         i++, signs >>= 1, place = place + 1 < width ? place + 1 : 0) {
        if (i % 64 == 0) signs = engram_random(&seed);
        mean[place] += (float)(2 * (int)(signs & 1) - 1) * share * numbers[i];
    }
}

static bool watch_tap(const struct ggml_tensor *node, bool ask, void *user)
{
    pool *p = user;
    if (p->finished) return engram_watcher_done(ask);
    if (engram_node_may_fuse(node)) return true;

    size_t depth = 0;
    const struct ggml_tensor *tensor = engram_node_rows(node, p->side, &depth);
    if (p->tap->recurrent) tensor = engram_node_is_state(node, &depth) ? node : NULL;
    /* A recurrent layer may write more after its state, so the next one's ends the pass. */
    p->finished = tensor && depth > p->tap->last_layer;
    if (!tensor || p->tap->widths[depth] == 0) return !ask;
    if (ask) return true;
    (p->tap->recurrent ? add_state : add_rows)(p, tensor, depth);
    p->finished = !p->tap->recurrent && depth == p->tap->last_layer;
    return true;
}

static size_t next_batch(pool *p, size_t n_left, size_t batch_size)
{
    while (p->span < p->spans.n && p->spans.bounds[p->span + 1] <= p->first) p->span++;
    if (!p->tap->recurrent || p->span == p->spans.n) return engram_min(batch_size, n_left);
    return engram_min(STATE_STEP, p->spans.bounds[p->span + 1] - p->first);
}

engram_status engram_context_pool(engram_context *context, engram_run run, engram_spans spans,
                                  const engram_tap *tap, float *means, engram_error *err)
{
    const engram_geometry *geometry = engram_context_geometry(context);
    bool latent = geometry && geometry->layers[0].value_dim == 0;
    pool p = {tap, latent ? ENGRAM_KEYS : tap->side, spans, means};
    memset(means, 0, spans.n * tap->width * sizeof *means);
    context->watcher = watch_tap;
    context->watcher_user = &p;
    engram_status st = ENGRAM_OK;
    for (; st == ENGRAM_OK && p.first < run.n_tokens; p.first += p.n_batched) {
        p.n_batched = next_batch(&p, run.n_tokens - p.first, context->batch_size);
        p.finished = false;
        st = engram_context_extend(context, (engram_run){run.tokens + p.first, p.n_batched}, false,
                                   err);
    }
    context->watcher = NULL;
    if (st == ENGRAM_OK) st = engram_buffer_status(&p.scratch, err);
    engram_buffer_free(&p.scratch);
    return st;
}
