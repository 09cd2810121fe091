#include "model/embedder.h"

#include "base/number.h"
#include "base/utf8.h"
#include "model/backend.h"
#include "model/internal.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    /* llama.cpp sets aside a row of logits for each token, though an embedder makes none. */
    MAX_TOKENS = 1024,
    /* Attention spans the whole batch before it is masked, so texts share only a small one. */
    SHARED_TOKENS = 128,
    MAX_TEXTS = 32,
    LEAST_TOKENS = 3 /* a token of text, and one on each side */
};

struct engram_embedder {
    engram_model *model;
    const engram_observer *observer;
    uint32_t n_threads;
    struct llama_context *llama; /* NULL until the first batch */
    struct llama_batch batch;
    engram_buffer tokens; /* of the next text to join a batch */
};

/* ---- Loading -------------------------------------------------------------------------------- */

static long pooling_of(const struct llama_model *llama)
{
    char architecture[64] = "", key[96], value[16] = "";
    llama_model_meta_val_str(llama, "general.architecture", architecture, sizeof architecture);
    snprintf(key, sizeof key, "%s.pooling_type", architecture);
    llama_model_meta_val_str(llama, key, value, sizeof value);
    return strtol(value, NULL, 10);
}

static const char *cannot_embed(const engram_model *model)
{
    long pooling = pooling_of(model->llama);
    if (pooling == LLAMA_POOLING_TYPE_RANK) return "a reranker, not a text embedder";
    if (pooling < LLAMA_POOLING_TYPE_MEAN || pooling > LLAMA_POOLING_TYPE_LAST)
        return "not a text embedder: it does not pool a text into one vector";
    if (llama_vocab_type(model->vocab) == LLAMA_VOCAB_TYPE_NONE ||
        engram_model_max_tokens(model) < LEAST_TOKENS)
        return "not a text embedder: it cannot read text";
    return NULL;
}

engram_status engram_embedder_load(const char *path, const engram_model_settings *settings,
                                   uint32_t n_threads, const engram_observer *observer,
                                   engram_embedder **out, engram_error *err)
{
    *out = NULL;
    engram_embedder *embedder = calloc(1, sizeof *embedder);
    if (!embedder) return engram_fail_nomem(err);
    embedder->observer = observer;
    embedder->n_threads = n_threads;
    engram_status st =
        engram_model_load_unless(path, settings, cannot_embed, observer, &embedder->model, err);
    if (st != ENGRAM_OK) {
        free(embedder);
        return st;
    }
    embedder->batch = llama_batch_init(MAX_TOKENS, 0, 1);
    *out = embedder;
    return ENGRAM_OK;
}

void engram_embedder_free(engram_embedder *embedder)
{
    if (!embedder) return;
    engram_buffer_free(&embedder->tokens);
    llama_batch_free(embedder->batch);
    llama_free(embedder->llama);
    engram_model_free(embedder->model);
    free(embedder);
}

size_t engram_embedder_dim(const engram_embedder *embedder)
{
    return (size_t)llama_model_n_embd_out(embedder->model->llama);
}

engram_digest engram_embedder_maker(const engram_embedder *embedder)
{
    return embedder->model->digest;
}

/* ---- Embedding ------------------------------------------------------------------------------ */

static size_t max_tokens(const engram_embedder *embedder)
{
    return engram_min(engram_model_max_tokens(embedder->model), MAX_TOKENS);
}

static bool should_abort(void *observer)
{
    return engram_cancelled(observer);
}

/* The context starts small, for the sake of a lone query, and doubles until the batch fits. */
static engram_status make_room(engram_embedder *embedder, engram_error *err)
{
    uint32_t size = MAX_TEXTS;
    while (size < (uint32_t)embedder->batch.n_tokens) size *= 2;
    if (embedder->llama && llama_n_ubatch(embedder->llama) >= size) return ENGRAM_OK;

    struct llama_context_params params = llama_context_default_params();
    params.embeddings = true;
    params.n_ctx = params.n_batch = params.n_ubatch = size;
    params.n_seq_max = MAX_TEXTS;
    params.n_threads = params.n_threads_batch = (int32_t)embedder->n_threads;
    params.kv_unified = true;
    params.abort_callback = should_abort;
    params.abort_callback_data = (void *)embedder->observer;

    llama_free(embedder->llama);
    engram_backend_clear_error();
    embedder->llama = llama_init_from_model(embedder->model->llama, params);
    if (embedder->llama) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_MODEL, "cannot make a context of %u tokens: %s", size,
                       engram_backend_error());
}

static void add_sequence(struct llama_batch *batch, const engram_buffer *tokens, size_t sequence)
{
    for (size_t position = 0; position < engram_n_tokens(tokens); position++) {
        int32_t i = batch->n_tokens++;
        batch->token[i] = ((const engram_token *)tokens->data)[position];
        batch->pos[i] = (llama_pos)position;
        batch->n_seq_id[i] = 1;
        batch->seq_id[i][0] = (llama_seq_id)sequence;
        batch->logits[i] = true;
    }
}

static engram_status evaluate(engram_embedder *embedder, engram_error *err)
{
    engram_status st = make_room(embedder, err);
    if (st != ENGRAM_OK) return st;
    llama_memory_clear(llama_get_memory(embedder->llama), false); /* decoders have a cache */
    engram_backend_clear_error();
    int32_t outcome = llama_model_has_encoder(embedder->model->llama)
                          ? llama_encode(embedder->llama, embedder->batch)
                          : llama_decode(embedder->llama, embedder->batch);
    st = engram_poll(embedder->observer, err);
    if (st != ENGRAM_OK || outcome == 0) return st;
    return engram_fail(err, ENGRAM_ERR_MODEL, "the embedder failed to evaluate a batch (%d): %s",
                       outcome, engram_backend_error());
}

static engram_status normalise(const float *vector, size_t dim, float *out, engram_error *err)
{
    double squares = 0;
    for (size_t i = 0; vector && i < dim; i++) squares += (double)vector[i] * vector[i];
    if (!vector || !isnormal(squares))
        return engram_fail(err, ENGRAM_ERR_MODEL,
                           "the embedder made a vector that is zero or not finite");
    double length = sqrt(squares);
    for (size_t i = 0; i < dim; i++) out[i] = (float)(vector[i] / length);
    return ENGRAM_OK;
}

/* Embeds the n sequences in the batch, and empties it. */
static engram_status flush(engram_embedder *embedder, size_t n, float *out, engram_error *err)
{
    size_t dim = engram_embedder_dim(embedder);
    engram_status st = evaluate(embedder, err);
    for (size_t i = 0; st == ENGRAM_OK && i < n; i++)
        st = normalise(llama_get_embeddings_seq(embedder->llama, (llama_seq_id)i), dim,
                       out + i * dim, err);
    embedder->batch.n_tokens = 0;
    return st;
}

static engram_status tokenise(engram_embedder *embedder, const char *text, engram_error *err)
{
    if (!engram_utf8_valid(text))
        return engram_fail(err, ENGRAM_ERR_INVALID, "cannot embed a text that is not UTF-8");
    engram_buffer_free(&embedder->tokens);
    engram_tokenise_framed(embedder->model, text, max_tokens(embedder), &embedder->tokens);
    return engram_buffer_status(&embedder->tokens, err);
}

engram_status engram_embed(engram_embedder *embedder, const char *const *texts, size_t n,
                           float *out, engram_error *err)
{
    size_t dim = engram_embedder_dim(embedder), first = 0; /* of the texts in the batch */
    embedder->batch.n_tokens = 0;
    for (size_t i = 0; i < n; i++) {
        engram_status st = tokenise(embedder, texts[i], err);
        size_t n_tokens = (size_t)embedder->batch.n_tokens + engram_n_tokens(&embedder->tokens);
        if (st == ENGRAM_OK && i > first && (n_tokens > SHARED_TOKENS || i - first == MAX_TEXTS)) {
            st = flush(embedder, i - first, out + first * dim, err);
            first = i;
        }
        if (st != ENGRAM_OK) return st;
        add_sequence(&embedder->batch, &embedder->tokens, i - first);
    }
    return n > 0 ? flush(embedder, n - first, out + first * dim, err) : ENGRAM_OK;
}
