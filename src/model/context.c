/* Making a context, and feeding it batches. */
#include "model/context_internal.h"

#include "base/number.h"
#include "model/backend.h"

#include <stdio.h>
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

bool engram_watcher_done(bool ask)
{
    return ask == engram_backend_is_alone();
}

/* Each sequence of a recurrent model has a whole state to itself, so those are kept few. */
static size_t count_branches(const engram_context *context)
{
    const struct llama_model *llama = context->model->llama;
    if (context->purpose != ENGRAM_FOR_READING || llama_model_is_recurrent(llama)) return 0;
    return llama_model_is_hybrid(llama) ? 1 : ENGRAM_MAX_RUNS;
}

static engram_status start(engram_context *context, size_t n_cells, engram_error *err)
{
    const engram_model *model = context->model;
    bool reading = context->purpose == ENGRAM_FOR_READING;
    context->type = model->settings.cache_type;
    if (reading || !context->type) context->type = engram_type_of(ENGRAM_TYPE_F16);
    /* Quantised values work only with flash attention. */
    bool flash = context->purpose != ENGRAM_FOR_ANSWERING || model->n_gpu_layers > 0 ||
                 context->type->block > 1;
    context->batch_size = flash ? ENGRAM_MAX_BATCH : ANSWERING_BATCH;
    context->n_branches = count_branches(context);

    struct llama_context_params params = llama_context_default_params();
    /* llama.cpp cuts the batch down to the cells asked for, before it rounds those up. */
    params.n_ctx = (uint32_t)engram_max(n_cells, context->batch_size);
    params.n_batch = params.n_ubatch = (uint32_t)context->batch_size;
    params.n_seq_max = (uint32_t)(ENGRAM_FIRST_BRANCH + context->n_branches);
#ifdef ENGRAM_LLAMA_HAS_N_OUTPUTS_MAX
    params.n_outputs_max = reading ? ENGRAM_MAX_OUTPUTS : params.n_seq_max;
#endif
    params.n_threads = params.n_threads_batch = (int32_t)context->n_threads;
    params.flash_attn_type = flash ? LLAMA_FLASH_ATTN_TYPE_AUTO : LLAMA_FLASH_ATTN_TYPE_DISABLED;
    params.type_k = params.type_v = (enum ggml_type)context->type->id;
    params.kv_unified = true;
    params.swa_full = reading;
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
    return engram_context_examine(context, err);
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
    context->purpose = purpose;
    context->n_threads = n_threads;
    engram_status st = start(context, n_cells, err);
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

engram_purpose engram_context_purpose(const engram_context *context)
{
    return context->purpose;
}

const engram_geometry *engram_context_geometry(const engram_context *context)
{
    return engram_probe_geometry(&context->probe);
}

const engram_image *engram_context_pattern(const engram_context *context)
{
    return context->pattern.dialect.n_streams > 0 ? &context->pattern : NULL;
}

size_t engram_context_window_start(const engram_context *context, size_t end)
{
    size_t window = (size_t)llama_model_n_swa(context->model->llama);
    return window > 0 && end > window ? end - window : 0;
}

engram_digest engram_context_maker(const engram_context *context)
{
    return engram_probe_name(&context->probe, &context->model->digest);
}

engram_digest engram_context_image_maker(const engram_context *context)
{
    engram_digest maker = engram_context_maker(context);
    if (context->type->id == ENGRAM_TYPE_F16) return maker;
    /* An environment variable can turn the mixing off, and no image says whether it did. */
    char form[64];
    int length =
        snprintf(form, sizeof form, "%s %zu %zu", context->type->name,
                 context->probe.blocks[ENGRAM_KEYS][0], context->probe.blocks[ENGRAM_VALUES][0]);
    return engram_digest_chain(&maker, form, (size_t)length);
}

bool engram_context_is_stretched(const engram_context *context)
{
    size_t limit = context->probe.short_context;
    return limit > 0 && engram_context_n_cells(context) > limit;
}

bool engram_context_transposed(const engram_context *context)
{
    return context->pattern.dialect.transposed;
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
