#include "model/generate.h"

#include "base/clock.h"
#include "base/utf8.h"
#include "model/context_internal.h"

/* Tokens this much less likely than the best are never sampled. */
#define MIN_P 0.05F

static struct llama_sampler *make_sampler(const engram_sampling *sampling)
{
    if (sampling->temperature == 0) return llama_sampler_init_greedy();
    struct llama_sampler *chain = llama_sampler_chain_init(llama_sampler_chain_default_params());
    llama_sampler_chain_add(chain, llama_sampler_init_min_p(MIN_P, 1));
    llama_sampler_chain_add(chain, llama_sampler_init_temp(sampling->temperature));
    llama_sampler_chain_add(
        chain, llama_sampler_init_dist(sampling->seed ? sampling->seed : LLAMA_DEFAULT_SEED));
    return chain;
}

/* Moves the whole characters of `pending` to the reply. A token can end inside one. */
static void publish(const engram_observer *observer, engram_buffer *pending, engram_reply *reply)
{
    char *bytes = pending->data;
    size_t whole = engram_utf8_whole(bytes, pending->size), start = reply->text.size;
    if (whole == 0) return;
    engram_utf8_scrub(bytes, whole);
    for (size_t i = 0; i < whole; i++) {
        bool leading_space = reply->text.size == 0 && strchr(" \t\r\n", bytes[i]);
        if (bytes[i] != '\0' && !leading_space) engram_buffer_put(&reply->text, bytes + i, 1);
    }
    memmove(bytes, bytes + whole, pending->size - whole);
    engram_buffer_truncate(pending, pending->size - whole);
    if (reply->text.size > start)
        engram_notify(observer, ENGRAM_EVENT_ANSWER, NULL,
                      engram_buffer_text(&reply->text) + start);
}

engram_status engram_generate(engram_context *context, const engram_sampling *sampling,
                              engram_reply *reply, engram_error *err)
{
    struct llama_sampler *sampler = make_sampler(sampling);
    engram_buffer pending = {0};
    engram_status st = ENGRAM_OK;
    while (st == ENGRAM_OK) {
        engram_token token = llama_sampler_sample(sampler, context->llama, -1);
        if (reply->n_tokens == 0) reply->first_token_at = engram_now_ms();
        if (engram_model_is_end(context->model, token)) break;

        engram_model_spell(context->model, token, &pending);
        publish(context->observer, &pending, reply);
        reply->truncated = ++reply->n_tokens == sampling->max_tokens;
        reply->last = token;
        if (reply->truncated) break;
        st = engram_context_extend(context, (engram_run){&token, 1}, true, err);
    }
    if (st == ENGRAM_OK && (pending.failed || reply->text.failed)) st = engram_fail_nomem(err);
    engram_buffer_free(&pending);
    llama_sampler_free(sampler);
    return st;
}
