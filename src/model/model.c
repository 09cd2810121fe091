#include "model/backend.h"
#include "model/identity.h"
#include "model/internal.h"

#include <stdlib.h>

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
    params.progress_callback = keep_loading;
    params.progress_callback_user_data = (void *)observer;
    engram_backend_clear_error();
    model->llama = llama_model_load_from_file(path, params);
    if (engram_cancelled(observer)) return engram_poll(observer, err);
    if (!model->llama)
        return engram_fail(err, ENGRAM_ERR_MODEL, "%s: cannot load this model: %s", path,
                           engram_backend_error());

    model->vocab = llama_model_get_vocab(model->llama);
    model->template = llama_model_chat_template(model->llama, NULL);
    const char *objection = object(model);
    if (objection) return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "%s: %s", path, objection);
    return engram_model_identify(path, count_parts(model->llama), observer, &model->digest, err);
}

engram_status engram_model_load_unless(const char *path, engram_objection_fn *object,
                                       const engram_observer *observer, engram_model **out,
                                       engram_error *err)
{
    *out = NULL;
    engram_model *model = calloc(1, sizeof *model);
    if (!model) return engram_fail_nomem(err);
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

engram_status engram_model_load(const char *path, const engram_observer *observer,
                                engram_model **out, engram_error *err)
{
    return engram_model_load_unless(path, cannot_continue, observer, out, err);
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
