/* Making a context, and feeding it batches. */
#include "model/context_internal.h"

#include "base/number.h"
#include "model/backend.h"

#include <stdlib.h>

/* Without flash attention the scores of a whole batch are held at once, so batches stay small. */
enum { ANSWERING_BATCH = 128 };

static bool on_node(struct ggml_tensor *node, bool ask, void *user)
{
    engram_context *context = user;
    return context->watcher ? context->watcher(node, ask, context->watcher_user) : !ask;
}

static bool should_abort(void *user)
{
    engram_context *context = user;
    return context->probed || engram_cancelled(context->observer);
}

static bool watch_probe(const struct ggml_tensor *node, bool ask, void *user)
{
    engram_context *context = user;
    if (ask) engram_probe_node(&context->probe, node);
    if (strcmp(node->name, "result_output") == 0) context->probed = true;
    return !ask;
}

/* llama.cpp shows the watcher a graph before computing it, so aborting at that point learns the
 * geometry for the cost of building one graph. */
static engram_status probe(engram_context *context, engram_error *err)
{
    context->watcher = watch_probe;
    context->watcher_user = context;
    engram_status st =
        engram_context_extend(context, (engram_run){&(engram_token){0}, 1}, true, err);
    if (context->probed) st = engram_poll(context->observer, err);
    context->watcher = NULL;
    context->probed = false;
    engram_context_clear(context, 0);
    return st;
}

static bool has_plain_cache(const struct llama_model *llama)
{
    return !llama_model_is_recurrent(llama) && !llama_model_is_hybrid(llama) &&
           llama_model_n_swa(llama) == 0;
}

static engram_status start(engram_context *context, engram_purpose purpose, size_t n_cells,
                           uint32_t n_threads, engram_error *err)
{
    bool plain = has_plain_cache(context->model->llama);
    context->transposed = purpose == ENGRAM_FOR_ANSWERING && !engram_backend_has_gpu();
    context->batch_size = context->transposed ? ANSWERING_BATCH : ENGRAM_MAX_BATCH;

    struct llama_context_params params = llama_context_default_params();
    /* llama.cpp cuts the batch down to the cells asked for, before it rounds those up. */
    params.n_ctx = (uint32_t)engram_max(n_cells, context->batch_size);
    params.n_batch = params.n_ubatch = (uint32_t)context->batch_size;
    params.n_seq_max = !plain ? 1 : purpose == ENGRAM_FOR_READING ? 1 + ENGRAM_MAX_RUNS : 2;
    params.n_outputs_max = params.n_seq_max;
    params.n_threads = params.n_threads_batch = (int32_t)n_threads;
    params.flash_attn_type =
        context->transposed ? LLAMA_FLASH_ATTN_TYPE_DISABLED : LLAMA_FLASH_ATTN_TYPE_AUTO;
    params.type_k = params.type_v = GGML_TYPE_F16;
    params.kv_unified = true;
    params.cb_eval = on_node;
    params.abort_callback = should_abort;
    params.cb_eval_user_data = params.abort_callback_data = context;

    engram_backend_clear_error();
    context->llama = llama_init_from_model(context->model->llama, params);
    if (!context->llama)
        return engram_fail(err, ENGRAM_ERR_MODEL, "cannot make a context of %zu tokens: %s",
                           n_cells, engram_backend_error());
    context->cache = llama_get_memory(context->llama);
    if (!context->cache)
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                           "this model makes embeddings; Engram needs one that continues text");
    context->batch = llama_batch_init((int32_t)context->batch_size, 0, 1);
    return plain ? probe(context, err) : ENGRAM_OK;
}

engram_status engram_context_create(const engram_model *model, engram_purpose purpose,
                                    size_t n_cells, uint32_t n_threads,
                                    const engram_observer *observer, engram_context **out,
                                    engram_error *err)
{
    *out = NULL;
    engram_context *context = calloc(1, sizeof *context);
    if (!context) return engram_fail_nomem(err);
    context->model = model;
    context->observer = observer;
    engram_status st = start(context, purpose, n_cells, n_threads, err);
    if (st == ENGRAM_OK)
        *out = context;
    else
        engram_context_free(context);
    return st;
}

void engram_context_free(engram_context *context)
{
    if (!context) return;
    llama_batch_free(context->batch);
    llama_free(context->llama);
    free(context);
}

size_t engram_context_n_cells(const engram_context *context)
{
    return llama_n_ctx(context->llama);
}

const engram_geometry *engram_context_geometry(const engram_context *context)
{
    return engram_probe_geometry(&context->probe);
}

engram_digest engram_context_maker(const engram_context *context)
{
    return engram_probe_name(&context->probe, &context->model->digest);
}

bool engram_context_transposed(const engram_context *context)
{
    return context->transposed;
}

const float *engram_context_logits(const engram_context *context)
{
    return llama_get_logits_ith(context->llama, -1);
}

engram_status engram_batch_flush(engram_context *context, engram_error *err)
{
    if (context->batch.n_tokens == 0) return ENGRAM_OK;
    engram_backend_clear_error();
    int32_t outcome = llama_decode(context->llama, context->batch);
    context->batch.n_tokens = 0;
    if (engram_cancelled(context->observer)) return engram_poll(context->observer, err);
    if (outcome == 0) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_MODEL, "the model failed to evaluate a batch (%d): %s",
                       outcome, engram_backend_error());
}

engram_status engram_batch_add(engram_context *context, engram_token token, size_t position,
                               llama_seq_id sequence, bool predict, engram_error *err)
{
    struct llama_batch *batch = &context->batch;
    if ((size_t)batch->n_tokens == context->batch_size) {
        engram_status st = engram_batch_flush(context, err);
        if (st != ENGRAM_OK) return st;
    }
    int32_t i = batch->n_tokens++;
    batch->token[i] = token;
    batch->pos[i] = (llama_pos)position;
    batch->n_seq_id[i] = 1;
    batch->seq_id[i][0] = sequence;
    batch->logits[i] = (int8_t)predict;
    return ENGRAM_OK;
}
