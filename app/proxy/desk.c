/* Desks, and taking turns at them. */
#include "proxy/desk.h"

#include "proxy/fields.h"

#include <stdlib.h>

enum { POLL_MS = 100 };

static void chain_text(engram_digest *digest, const json_t *object, const char *key)
{
    const char *text = engram_json_text(object, key);
    *digest = engram_digest_chain(digest, text, strlen(text) + 1);
}

engram_status engram_sign(const engram_proxy_upstream *up, engram_signature *out, json_t **props,
                          engram_error *err)
{
    json_t *json = NULL;
    engram_status st = engram_upstream_get(up, "/props", &json, err);
    if (st == ENGRAM_OK && engram_json_text_is(json, "role", "router"))
        st = engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                         "no model is named, and the server is a router");
    else if (st == ENGRAM_OK && !json_is_integer(json_object_get(json, "total_slots")))
        st = engram_fail(err, ENGRAM_ERR_NOT_FOUND, "the answer to /props is not llama-server's");

    *out = (engram_signature){0};
    chain_text(&out->name, json, "model_path");
    chain_text(&out->name, json, "model_alias");
    out->instance = out->name;
    chain_text(&out->instance, json, "build_info");
    chain_text(&out->instance, json, "media_marker"); /* which each process draws at random */
    if (props) *props = json_incref(json);
    json_decref(json);
    return st;
}

static engram_desk *new_desk(const engram_digest *name)
{
    engram_desk *desk = calloc(1, sizeof *desk);
    if (!desk) return NULL;
    desk->name = *name;
    engram_tokeniser_init(&desk->tokeniser);
    return desk;
}

engram_status engram_desk_named(engram_office *office, const engram_digest *name, engram_desk **out,
                                engram_error *err)
{
    engram_monitor_enter(&office->monitor);
    engram_desk **place = &office->desks;
    while (*place && !engram_digest_equal(&(*place)->name, name)) place = &(*place)->next;
    if (!*place) *place = new_desk(name);
    *out = *place;
    engram_monitor_leave(&office->monitor);
    return *out ? ENGRAM_OK : engram_fail_nomem(err);
}

engram_desk *engram_desk_after(engram_office *office, const engram_desk *desk)
{
    engram_monitor_enter(&office->monitor);
    engram_desk *next = desk ? desk->next : office->desks;
    engram_monitor_leave(&office->monitor);
    return next;
}

void engram_desk_reset(engram_desk *desk)
{
    for (size_t i = 0; i < desk->n_slots; i++) engram_slot_forget(&desk->slots[i]);
    engram_visit_release(&desk->pending.visit);
    free(desk->slots);
    desk->slots = NULL;
    desk->n_slots = 0;
    desk->is_surveyed = false;
    desk->shut = 0;
}

void engram_desks_free(engram_office *office)
{
    while (office->desks) {
        engram_desk *desk = office->desks;
        office->desks = desk->next;
        engram_desk_reset(desk);
        engram_tokeniser_free(&desk->tokeniser);
        engram_buffer_free(&desk->model);
        engram_buffer_free(&desk->credentials);
        free(desk);
    }
}

engram_status engram_desk_verify(const engram_desk_turn *t, engram_error *err)
{
    engram_desk *desk = t->desk;
    engram_signature now;
    engram_digest adapters = desk->adapters;
    engram_proxy_upstream up = t->up;
    up.patron.socket = -1; /* what has been saved for a client is worth keeping without them */
    engram_status st = engram_sign(&up, &now, NULL, err);
    if (st == ENGRAM_OK && desk->has_adapters) st = engram_ask_adapters(&up, &adapters, NULL, err);
    if (st != ENGRAM_OK || (engram_digest_equal(&now.instance, &desk->instance) &&
                            engram_digest_equal(&adapters, &desk->adapters)))
        return st;
    engram_desk_reset(desk);
    return engram_fail(err, ENGRAM_ERR_CONFLICT, "the server or its adapters changed meanwhile");
}

engram_status engram_turn_begin(const engram_desk_turn *t, engram_waiter *waiter, engram_error *err)
{
    engram_monitor *monitor = &t->office->monitor;
    engram_status st = ENGRAM_OK;
    engram_monitor_enter(monitor);
    engram_waiter **end = &t->desk->queue;
    while (*end) end = &(*end)->next;
    *waiter = (engram_waiter){NULL};
    *end = waiter;
    while (st == ENGRAM_OK && t->desk->queue != waiter) {
        engram_monitor_wait(monitor, POLL_MS);
        st = engram_patron_poll(&t->up.patron, err);
    }
    engram_monitor_leave(monitor);
    return st;
}

void engram_turn_end(const engram_desk_turn *t, engram_waiter *waiter)
{
    engram_monitor *monitor = &t->office->monitor;
    engram_monitor_enter(monitor);
    engram_waiter **place = &t->desk->queue;
    while (*place != waiter) place = &(*place)->next;
    *place = waiter->next;
    engram_monitor_announce(monitor);
    engram_monitor_leave(monitor);
}

engram_status engram_turn_pause(const engram_desk_turn *t, int64_t ms, engram_error *err)
{
    engram_monitor_enter(&t->office->monitor);
    engram_monitor_wait(&t->office->monitor, ms);
    engram_monitor_leave(&t->office->monitor);
    return engram_patron_poll(&t->up.patron, err);
}
