#include "memory/study.h"

#include "memory/handle.h"
#include "memory/prefix.h"
#include "memory/prompt.h"
#include "sketch/survey.h"

#include <math.h>
#include <stdlib.h>

enum { SHIFT = 200, N_PREDICTIONS = 4, STRIDE = 3, N_REPEATED = N_PREDICTIONS * STRIDE };

typedef struct {
    engram_engine *engine;
    engram_buffer passage;
    size_t n_vocab;
    float *direct; /* N_PREDICTIONS rows of logits */
    engram_held_list stored;
} trial;

static double log_sum_exp(const float *logits, size_t n)
{
    double top = -INFINITY, sum = 0;
    for (size_t i = 0; i < n; i++) top = fmax(top, logits[i]);
    for (size_t i = 0; i < n; i++) sum += exp(logits[i] - top);
    return top + log(sum);
}

static double kl_divergence(const float *p, const float *q, size_t n)
{
    double p_total = log_sum_exp(p, n), q_total = log_sum_exp(q, n), sum = 0;
    for (size_t i = 0; i < n; i++) {
        double share = exp(p[i] - p_total);
        if (share != 0) sum += share * (p[i] - p_total - q[i] + q_total);
    }
    return sum;
}

/* The passage is begun again: predicting how it goes on takes the context, in its right order. */
static engram_status predict(const trial *t, engram_context *context, size_t step,
                             engram_error *err)
{
    engram_run next = {(const engram_token *)t->passage.data + step * STRIDE, STRIDE};
    return engram_context_extend(context, next, true, err);
}

/* RoPE sees only distances, so starting the whole prompt later should change nothing. */
static engram_status run_shifted(trial *t, engram_error *err)
{
    engram_run opening = engram_run_of(&t->engine->opening);
    size_t n_cells = opening.n_tokens + engram_n_tokens(&t->passage) + N_REPEATED;
    if (SHIFT + n_cells > engram_model_max_tokens(t->engine->model))
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                           "this model's context is too short to splice");

    engram_context *context = NULL;
    engram_state state = {0};
    engram_status st =
        engram_need_kv_context(t->engine, ENGRAM_FOR_READING, n_cells, &context, err);
    if (st != ENGRAM_OK) return st;
    engram_context_clear(context, SHIFT);
    st = engram_context_extend(context, opening, false, err);
    if (st == ENGRAM_OK)
        st = engram_context_extend(context, engram_run_of(&t->passage), false, err);
    if (st == ENGRAM_OK) st = engram_context_save(context, SHIFT + opening.n_tokens, &state, err);
    if (st == ENGRAM_OK)
        st = engram_held_make(t->engine, &engram_codec_int8, &state, t->stored.items, err);
    engram_state_free(&state);

    for (size_t i = 0; st == ENGRAM_OK && i < N_PREDICTIONS; i++) {
        st = predict(t, context, i, err);
        if (st == ENGRAM_OK)
            memcpy(t->direct + i * t->n_vocab, engram_context_logits(context),
                   t->n_vocab * sizeof(float));
    }
    return st;
}

static engram_status run_spliced(trial *t, double *divergence, engram_error *err)
{
    engram_context *context = NULL;
    size_t n_more = engram_n_tokens(&t->passage) + N_REPEATED;
    engram_status st = engram_open_context(t->engine, ENGRAM_FOR_READING, n_more, &context, err);
    if (st == ENGRAM_OK)
        st = engram_held_restore(t->engine, context, &t->engine->opening_kv, &t->stored, err);
    for (size_t i = 0; st == ENGRAM_OK && i < N_PREDICTIONS; i++) {
        st = predict(t, context, i, err);
        if (st == ENGRAM_OK)
            *divergence += kl_divergence(t->direct + i * t->n_vocab, engram_context_logits(context),
                                         t->n_vocab) /
                           N_PREDICTIONS;
    }
    return st;
}

engram_status engram_measure_splice(engram_engine *engine, double *divergence, engram_error *err)
{
    const engram_model *model = engine->model;
    trial t = {.engine = engine, .n_vocab = engram_model_n_vocab(model)};
    t.direct = calloc(N_PREDICTIONS * t.n_vocab, sizeof *t.direct);
    *divergence = 0;

    const char *text = engram_samples[0].passage;
    engram_status st = t.direct ? engram_held_list_init(&t.stored, 1, err) : engram_fail_nomem(err);
    if (st == ENGRAM_OK) st = engram_prompt_tokens(model, "", text, SIZE_MAX, &t.passage, err);
    if (st == ENGRAM_OK) st = run_shifted(&t, err);
    if (st == ENGRAM_OK) st = run_spliced(&t, divergence, err);

    engram_held_list_free(&t.stored);
    engram_buffer_free(&t.passage);
    free(t.direct);
    return st;
}
