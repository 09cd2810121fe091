/* Finding out what a new context holds, without computing anything on a CPU. */
#include "model/context_internal.h"

static const engram_token any_token = 0;

static bool watch_nothing(const struct ggml_tensor *node, bool ask, void *user)
{
    (void)node, (void)user;
    return engram_watcher_done(ask);
}

static bool watch_probe(const struct ggml_tensor *node, bool ask, void *user)
{
    engram_context *context = user;
    if (ask) engram_probe_node(&context->probe, node);
    if (strcmp(node->name, "result_output") == 0) context->probed = true;
    return !ask;
}

static engram_status show_graph(engram_context *context, engram_watcher_fn *watcher,
                                engram_error *err)
{
    context->watcher = watcher;
    context->watcher_user = context;
    engram_status st = engram_context_extend(context, (engram_run){&any_token, 1}, true, err);
    if (context->probed) st = engram_poll(context->observer, err);
    context->watcher = NULL;
    context->probed = false;
    return st;
}

/* llama.cpp does not say which layers slide. So each cache's keys are marked, for the probe to see
 * where the marks turn up. */
static engram_status mark_caches(engram_context *context, const engram_image *image,
                                 engram_error *err)
{
    for (engram_bank_kind kind = ENGRAM_FULL; kind <= ENGRAM_WINDOW; kind++) {
        const engram_bank *bank = &image->banks[kind];
        for (size_t layer = 0; layer < bank->shape.n_layers; layer++)
            memset(bank->rows[ENGRAM_KEYS][layer], kind == ENGRAM_WINDOW,
                   bank->shape.rows[ENGRAM_KEYS][layer].size);
    }
    context->probe.marked = true;
    return engram_context_put(context, image, err);
}

static engram_status find_pattern(engram_context *context, engram_error *err)
{
    engram_image image = {0};
    engram_status st = show_graph(context, watch_nothing, err);
    if (st == ENGRAM_OK) st = engram_context_get(context, 0, &image, err);
    if (st == ENGRAM_OK) {
        context->pattern.dialect = image.dialect;
        for (engram_bank_kind kind = 0; kind < ENGRAM_N_BANKS; kind++)
            context->pattern.banks[kind].shape = image.banks[kind].shape;
        if (engram_image_has(&image, ENGRAM_WINDOW)) st = mark_caches(context, &image, err);
    }
    engram_image_free(&image);
    if (st != ENGRAM_ERR_UNSUPPORTED) return st;
    context->pattern = (engram_image){0};
    return ENGRAM_OK;
}

/* llama.cpp shows the watcher a graph before computing it, so aborting at that point learns the
 * geometry for the cost of building one graph. */
engram_status engram_context_examine(engram_context *context, engram_error *err)
{
    engram_status st = find_pattern(context, err);
    if (st == ENGRAM_OK) st = show_graph(context, watch_probe, err);
    engram_probe_finish(&context->probe, &context->pattern);
    engram_context_clear(context, 0);
    return st;
}
