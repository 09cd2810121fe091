#include "base/number.h"
#include "model/backend.h"
#include "model/identity.h"
#include "model/internal.h"

#include <stdlib.h>

enum { ALL = -1 };

static bool keep_loading(float progress, void *observer)
{
    (void)progress;
    return !engram_cancelled(observer);
}

static int count_parts(const struct llama_model *llama)
{
    char count[16] = "1";
    llama_model_meta_val_str(llama, "split.count", count, sizeof count);
    return (int)strtol(count, NULL, 10);
}

static engram_status load(engram_model *model, const char *path, engram_objection_fn *object,
                          const engram_observer *observer, engram_error *err)
{
    struct llama_model_params params = llama_model_default_params();
    int32_t asked = model->settings.n_gpu_layers;
    params.n_gpu_layers = asked < 0 ? 0 : asked == 0 ? ALL : asked;
    params.progress_callback = keep_loading;
    params.progress_callback_user_data = (void *)observer;
    engram_backend_clear_error();
    model->llama = llama_model_load_from_file(path, params);
    if (engram_cancelled(observer)) return engram_poll(observer, err);
    if (!model->llama)
        return engram_fail(err, ENGRAM_ERR_MODEL, "%s: cannot load this model: %s", path,
                           engram_backend_error());

    /* To llama.cpp the output is one more layer. */
    if (engram_backend_has_gpu())
        model->n_gpu_layers = engram_min((uint32_t)params.n_gpu_layers,
                                         (size_t)llama_model_n_layer(model->llama) + 1);
    else if (asked > 0)
        engram_warn(observer, "this build of llama.cpp finds no GPU, so the model runs on the CPU");
    model->vocab = llama_model_get_vocab(model->llama);
    model->template = llama_model_chat_template(model->llama, NULL);
    const char *objection = object(model);
    if (objection) return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "%s: %s", path, objection);
    return engram_model_identify(path, count_parts(model->llama), observer, &model->digest, err);
}

engram_status engram_model_load_unless(const char *path, const engram_model_settings *settings,
                                       engram_objection_fn *object, const engram_observer *observer,
                                       engram_model **out, engram_error *err)
{
    *out = NULL;
    engram_model *model = calloc(1, sizeof *model);
    if (!model) return engram_fail_nomem(err);
    if (settings) model->settings = *settings;
    engram_status st = engram_backend_start(err);
    if (st == ENGRAM_OK) st = load(model, path, object, observer, err);
    if (st == ENGRAM_OK)
        *out = model;
    else
        engram_model_free(model);
    return st;
}

static const char *cannot_continue(const engram_model *model)
{
    if (llama_model_has_encoder(model->llama) || llama_model_is_diffusion(model->llama) ||
        llama_vocab_type(model->vocab) == LLAMA_VOCAB_TYPE_NONE)
        return "not a model that continues text";
    return NULL;
}

engram_status engram_model_load(const char *path, const engram_model_settings *settings,
                                const engram_observer *observer, engram_model **out,
                                engram_error *err)
{
    return engram_model_load_unless(path, settings, cannot_continue, observer, out, err);
}

void engram_model_free(engram_model *model)
{
    if (!model) return;
    llama_model_free(model->llama);
    free(model);
}

size_t engram_model_max_tokens(const engram_model *model)
{
    return (size_t)llama_model_n_ctx_train(model->llama);
}

size_t engram_model_n_vocab(const engram_model *model)
{
    return (size_t)llama_vocab_n_tokens(model->vocab);
}

engram_model_facts engram_model_facts_of(const engram_model *model)
{
    engram_model_facts facts = {
        .digest = model->digest,
        .n_parameters = llama_model_n_params(model->llama),
        .n_layers = (size_t)llama_model_n_layer(model->llama),
        .n_gpu_layers = model->n_gpu_layers,
        .window = (size_t)llama_model_n_swa(model->llama),
    };
    llama_model_meta_val_str(model->llama, "general.architecture", facts.architecture,
                             sizeof facts.architecture);
    return facts;
}

const engram_token *engram_model_first_unknown(const engram_model *model,
                                               const engram_token *tokens, size_t n)
{
    for (size_t i = 0; i < n; i++)
        if (tokens[i] < 0 || tokens[i] >= llama_vocab_n_tokens(model->vocab)) return tokens + i;
    return NULL;
}

engram_digest engram_model_vocabulary(const engram_model *model)
{
    engram_digest digest = {0};
    for (engram_token token = 0; token < llama_vocab_n_tokens(model->vocab); token++) {
        const char *name = llama_vocab_get_text(model->vocab, token);
        digest = engram_digest_chain(&digest, name, strlen(name));
    }
    return digest;
}

void engram_model_transcribe(const engram_model *model, engram_token token, engram_buffer *text)
{
    size_t start = text->size;
    engram_model_spell(model, token, text);
    if (text->size == start) engram_buffer_puts(text, llama_vocab_get_text(model->vocab, token));
}
