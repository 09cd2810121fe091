/* Finding a request's desk, and bringing that up to date. */
#include "proxy/usher.h"

#include <poll.h>
#include <stdlib.h>

enum { RETRY_MS = 60000, PAUSE_MS = 20 };

/* Only this may have a router load the model, for which that may unload another. */
static engram_status find_desk(engram_desk_turn *t, engram_signature *signature, engram_error *err)
{
    engram_proxy_upstream loader = t->up;
    t->up.may_load = false;
    engram_status st = engram_sign(&t->up, signature, NULL, err);
    if (st == ENGRAM_ERR_MODEL && loader.may_load) {
        engram_save_all(t->office, ENGRAM_BEFORE_SWAP, SIZE_MAX, t->up.patron);
        st = engram_sign(&loader, signature, NULL, err);
    }
    return st == ENGRAM_OK ? engram_desk_named(t->office, &signature->name, &t->desk, err) : st;
}

static bool will_pass(engram_status st)
{
    return st == ENGRAM_ERR_NETWORK || st == ENGRAM_ERR_CANCELLED || st == ENGRAM_ERR_CONFLICT;
}

static engram_status survey(const engram_desk_turn *t, const engram_digest *instance,
                            engram_error *err)
{
    engram_desk *desk = t->desk;
    if (!engram_digest_equal(instance, &desk->instance) || engram_now_ms() >= desk->retry_ms) {
        engram_status st = engram_survey(t, &desk->failure);
        desk->retry_ms = st == ENGRAM_OK || will_pass(st) ? 0 : engram_now_ms() + RETRY_MS;
        desk->failure.code = st;
    }
    if (desk->failure.code == ENGRAM_OK) return ENGRAM_OK;
    if (desk->retry_ms > 0) desk->shut = ~0U;
    return engram_fail(err, desk->failure.code, "%s", desk->failure.message);
}

static void copy_text(engram_buffer *to, const char *text)
{
    engram_buffer_free(to);
    engram_buffer_puts(to, text);
}

/* Only a request that can be cached is made to wait for a survey. */
static engram_status catch_up(const engram_desk_turn *t, const engram_digest *instance,
                              bool may_survey, engram_error *err)
{
    engram_desk *desk = t->desk;
    engram_status st = ENGRAM_OK;
    if (desk->is_surveyed &&
        (desk->has_adapters || !engram_digest_equal(instance, &desk->instance)))
        st = engram_desk_verify(t, err);
    if (st == ENGRAM_OK && desk->is_surveyed) st = engram_slots_settle(t, err);
    if (!desk->is_surveyed && may_survey) st = survey(t, instance, err);
    if (st != ENGRAM_OK || !desk->is_surveyed) return st;
    copy_text(&desk->model, t->up.model);
    copy_text(&desk->credentials, t->up.credentials);
    return ENGRAM_OK;
}

static bool is_shut(const engram_desk_turn *t, const engram_order *order)
{
    return t->desk->shut & 1U << order->route->kind;
}

/* A prompt that the server will refuse gets its answer at once. */
static engram_status tokenise(const engram_desk_turn *t, const engram_order *order,
                              engram_visit *visit, engram_error *err)
{
    if (order->refusal || is_shut(t, order) || visit->tokens.size > 0) return ENGRAM_OK;
    engram_status st = engram_order_tokens(order, &t->up, &visit->tokens, err);
    if (st == ENGRAM_OK && visit->tokens.size == 0)
        return engram_fail(err, ENGRAM_ERR_INVALID, "the prompt is empty");
    return st;
}

/* One that waits for a slot of its own choosing must not keep others from theirs. */
static bool is_in_the_way(const engram_desk *desk, const engram_order *order)
{
    return order->slot >= 0 && (size_t)order->slot < desk->n_slots && desk->n_slots > 1 &&
           desk->slots[order->slot].is_busy;
}

static engram_status take_turn(const engram_desk_turn *t, const engram_digest *instance,
                               engram_order *order, engram_visit *visit, bool *must_wait,
                               engram_error *err)
{
    engram_desk *desk = t->desk;
    engram_status st = catch_up(t, instance, !order->refusal, err);
    if (!desk->is_surveyed && st != ENGRAM_OK && !will_pass(st))
        engram_ledger_warn(&t->office->ledger, ENGRAM_ON_SURVEY, "nothing is cached: %s",
                           err->message);
    if (st != ENGRAM_OK || !desk->is_surveyed) return st;

    /* They may be the tokens of the model that it had before. */
    if (!engram_digest_equal(instance, &desk->instance)) engram_buffer_free(&visit->tokens);
    st = tokenise(t, order, visit, err);
    if (st != ENGRAM_OK) return st;
    if (!order->refusal && is_shut(t, order)) order->refusal = "the server does not reuse KV";
    if (engram_n_tokens(&visit->tokens) >= desk->n_context)
        order->refusal = "the prompt is longer than the context";
    if (order->slot >= 0 && (size_t)order->slot >= desk->n_slots) order->refusal = "no such slot";
    if (order->refusal) engram_buffer_free(&visit->tokens);
    *must_wait = is_in_the_way(desk, order);
    return *must_wait ? ENGRAM_OK : engram_prepare(t, order, visit, err);
}

static engram_status admit(engram_desk_turn *t, engram_order *order, engram_visit *visit,
                           engram_error *err)
{
    engram_signature signature;
    engram_waiter waiter;
    engram_status st = find_desk(t, &signature, err);
    if (st != ENGRAM_OK) return st;
    order->tokeniser = &t->desk->tokeniser;
    st = tokenise(t, order, visit, err);
    for (bool must_wait = true; st == ENGRAM_OK && must_wait;) {
        must_wait = false;
        st = engram_turn_begin(t, &waiter, err);
        if (st == ENGRAM_OK) st = take_turn(t, &signature.instance, order, visit, &must_wait, err);
        engram_turn_end(t, &waiter);
        /* Two that waited on the monitor would keep waking each other. */
        if (must_wait) poll(NULL, 0, PAUSE_MS);
    }
    return st;
}

void engram_usher(engram_office *office, engram_proxy_upstream up, engram_buffer *body,
                  engram_visit *visit)
{
    engram_order order;
    engram_error err;
    engram_order_read(&order, visit->route, body);
    up.model = order.model;
    engram_status st = admit(&(engram_desk_turn){office, NULL, up}, &order, visit, &err);
    if (order.refusal)
        engram_error_set(&visit->remark, ENGRAM_ERR_UNSUPPORTED, "%s", order.refusal);
    else if (st != ENGRAM_OK)
        visit->remark = err;
    engram_order_free(&order);
}

/* A router shows each model's arguments without loading it. */
static engram_status check_router(const engram_desk_turn *t, engram_error *err)
{
    json_t *models = NULL;
    engram_status st = engram_upstream_get(&t->up, "/models", &models, err);
    char *text = json_dumps(models, 0);
    if (text && strstr(text, "\"args\"") && !strstr(text, "--slot-save-path"))
        st = engram_fail(err, ENGRAM_ERR_INVALID,
                         "none of the router's models can save its slots: start it with "
                         "--slot-save-path %s",
                         t->office->spool.path);
    free(text);
    json_decref(models);
    return st;
}

engram_status engram_greet(engram_office *office, const char *credentials, engram_error *err)
{
    engram_desk_turn t = {
        office, NULL, {office->url, "", credentials, false, {&office->observer, -1}}};
    engram_signature signature;
    engram_waiter waiter;
    engram_status st = find_desk(&t, &signature, err);
    if (st == ENGRAM_ERR_UNSUPPORTED) return check_router(&t, err);
    if (st == ENGRAM_ERR_NOT_FOUND) {
        engram_error_prefix(err, "the upstream does not seem to be llama-server");
        return ENGRAM_ERR_INVALID;
    }
    if (st != ENGRAM_OK) return st;
    st = engram_turn_begin(&t, &waiter, err);
    bool is_first = st == ENGRAM_OK && !t.desk->is_surveyed;
    if (st == ENGRAM_OK) st = catch_up(&t, &signature.instance, true, err);
    if (st == ENGRAM_OK && is_first && engram_ledger_idle_ms(&office->ledger) >= 0)
        st = engram_preload(&t, err);
    engram_turn_end(&t, &waiter);
    return will_pass(st) && st != ENGRAM_ERR_CANCELLED ? ENGRAM_ERR_NETWORK : st;
}
