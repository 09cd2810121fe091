#include "http/courier.h"

#include "base/clock.h"
#include "base/json.h"
#include "http/notice.h"
#include "http/routes.h"
#include "memory/hosting.h"
#include "net/events.h"
#include "ops/call.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_REPLY = 1 << 30, KNOCK_MS = 2000 };

typedef struct {
    const engram_call *call;
    const engram_route *route;
    json_t *notice, *fields;
    bool has_answered; /* something has been shown, so it is too late to start again */
    bool is_done;
} errand;

static const engram_route *route_of(const engram_op *op)
{
    const engram_route *route = NULL;
    if (op != &engram_op_search && op != &engram_op_ask) return NULL;
    for (size_t i = 0; (route = engram_route_at(i)) && route->offer.op != op;) i++;
    return route;
}

/* NULL if two of them have the same key, which an object cannot hold. */
static json_t *as_object(const json_t *pairs)
{
    json_t *object = json_object();
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        const char *pair = json_string_value(json_array_get(pairs, i)), *sign = strchr(pair, '=');
        object =
            engram_json_merge(object, json_pack("{s%s}", pair, (size_t)(sign - pair), sign + 1));
    }
    if (json_object_size(object) == json_array_size(pairs)) return object;
    json_decref(object);
    return NULL;
}

static bool take_id(const engram_document *document, void *fields)
{
    json_object_update_new(fields,
                           json_pack("{ss ss}", "in", document->id, "space", document->space));
    return false;
}

/* Whether every argument is one that the route takes, or that the server has too. */
static bool spell_fields(errand *e)
{
    static const char *const ours[] = {"store", "json", "threads"};
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach((json_t *)e->call->args, name, value)
    {
        const engram_offer_field *field = engram_offer_find(&e->route->offer, name);
        bool fits = !field && engram_notice_has_option(e->notice, name, value);
        for (size_t i = 0; i < ENGRAM_COUNT(ours); i++) fits |= strcmp(name, ours[i]) == 0;
        if (field)
            fits = json_object_set_new(e->fields, field->name,
                                       strcmp(name, "where") == 0 ? as_object(value)
                                                                  : json_incref(value)) == 0;
        if (!fits) return false;
    }
    /* The server's working folder is another. */
    const char *document = engram_arg_text(e->call, "in");
    return !document || engram_show(e->call->memory, document, engram_arg_text(e->call, "space"),
                                    take_id, e->fields, NULL) == ENGRAM_OK;
}

static bool needs_model(const engram_op *op, const engram_call *call)
{
    const char *by = engram_arg_text(call, "by");
    bool needs = op == &engram_op_ask;
    if (op == &engram_op_search && !(by && strcmp(by, "words") == 0))
        engram_search_needs_model(call->memory, &needs, NULL);
    return needs;
}

/* ---- The reply ---- */

/* What the server could not take on may still be done here. */
static engram_status take_failure(errand *e, const json_t *reply, engram_error *err)
{
    static const char *const passing[] = {"busy", "timeout", "stopping", "limit", ""};
    const json_t *error = json_object_get(reply, "error");
    e->is_done = true;
    for (size_t i = 0; i < ENGRAM_COUNT(passing); i++)
        e->is_done &= strcmp(engram_json_text(error, "code"), passing[i]) != 0;
    return engram_fail(err, ENGRAM_ERR_NETWORK, "%s",
                       error ? engram_json_text(error, "message") : "its reply makes no sense");
}

static engram_status take_last(errand *e, json_t *reply, engram_error *err)
{
    const json_t *warnings = json_object_get(reply, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        engram_warn(e->call->observer, "%s", json_string_value(json_array_get(warnings, i)));
    json_object_del(reply, "warnings");
    if (!json_object_get(reply, "confidence")) return take_failure(e, reply, err);
    e->is_done = true;
    return engram_emit(e->call, json_incref(reply), err);
}

static engram_status take_event(const char *name, const engram_buffer *data, void *user,
                                engram_error *err)
{
    errand *e = user;
    json_t *value = engram_json_load(engram_buffer_text(data), data->size, 0, NULL);
    engram_status st = ENGRAM_OK;
    if (strcmp(name, "answer") == 0) {
        e->has_answered = true;
        engram_notify(e->call->observer, ENGRAM_EVENT_ANSWER, NULL,
                      engram_json_text(value, "text"));
    } else if (strcmp(name, "progress") == 0) {
        engram_progress(e->call->observer, engram_json_text(value, "name"),
                        engram_json_text(value, "unit"),
                        (uint64_t)json_integer_value(json_object_get(value, "done")),
                        (uint64_t)json_integer_value(json_object_get(value, "total")));
    } else {
        st = take_last(e, value, err);
    }
    json_decref(value);
    return st;
}

static engram_status follow(errand *e, engram_relay *relay, engram_error *err)
{
    engram_sse sse = {take_event, e, MAX_REPLY};
    engram_buffer whole = {0};
    engram_status st = engram_relay_is_sse(relay)
                           ? engram_sse_drain(&sse, relay, err)
                           : engram_relay_read_all(relay, MAX_REPLY, &whole, err);
    if (st == ENGRAM_OK && !e->is_done) st = take_event("error", &whole, e, err);
    engram_buffer_free(&whole);
    engram_sse_free(&sse);
    return st;
}

/* The system accepts connections even for a server that has been suspended. */
static engram_status knock(const errand *e, engram_error *err)
{
    char *url = engram_format("%s/", engram_json_text(e->notice, "url"));
    engram_request request = {"HEAD", url, "",
                              .patron = {e->call->observer, -1, engram_now_ms() + KNOCK_MS}};
    engram_relay *relay = NULL;
    engram_status st = url ? engram_relay_start(&request, &relay, err) : engram_fail_nomem(err);
    engram_relay_close(relay);
    free(url);
    if (st != ENGRAM_ERR_CANCELLED || engram_cancelled(e->call->observer)) return st;
    return engram_fail(err, ENGRAM_ERR_NETWORK, "it does not answer");
}

static engram_status deliver(errand *e, const engram_buffer *body, engram_error *err)
{
    const char *token = engram_json_text(e->notice, "token");
    char *url = engram_format("%s%s", engram_json_text(e->notice, "url"), e->route->path);
    char *headers =
        engram_format("Accept: " ENGRAM_EVENT_STREAM "\nContent-Type: application/json\n%s%s",
                      *token ? "Authorization: Bearer " : "", token);
    engram_request request = {"POST",     url,        headers,
                              body->data, body->size, {e->call->observer, -1}};
    engram_relay *relay = NULL;
    engram_status st =
        url && headers ? engram_relay_start(&request, &relay, err) : engram_fail_nomem(err);
    if (st == ENGRAM_OK) st = follow(e, relay, err);
    engram_relay_close(relay);
    free(headers);
    free(url);
    return st;
}

engram_status engram_courier_run(const engram_op *op, const engram_call *call, bool *is_done,
                                 engram_error *err)
{
    *is_done = false;
    const engram_route *route = route_of(op);
    if (!route) return ENGRAM_OK;
    errand e = {call, route, engram_notice_read(call->memory), json_object()};
    engram_buffer body = {.failed = !e.notice || !needs_model(op, call) || !spell_fields(&e)};
    engram_put_json(&body, e.fields); /* which fails for text that is not UTF-8 */
    engram_error cause;
    engram_status st = body.failed ? ENGRAM_OK : knock(&e, &cause);
    if (st == ENGRAM_OK && !body.failed) st = deliver(&e, &body, &cause);
    *is_done = e.is_done || e.has_answered || st == ENGRAM_ERR_CANCELLED;
    if (st != ENGRAM_OK && *is_done) engram_error_set(err, st, "%s", cause.message);
    if (st != ENGRAM_OK && !*is_done)
        engram_warn(call->observer, "%s: %s; going on without it",
                    engram_json_text(e.notice, "url"), cause.message);
    engram_buffer_free(&body);
    json_decref(e.fields);
    json_decref(e.notice);
    return st;
}
