#include "http/dispatch.h"

#include "http/guard.h"
#include "http/stream.h"
#include "http/target.h"
#include "net/events.h"
#include "text/decode.h"
#include "text/json.h"

#include <string.h>

/* ---- Admitting ---- */

/* Of two paths that fit, the first hides the other, whatever the method. */
static void find_route(engram_exchange *x, engram_buffer *other_methods)
{
    const char *method = strcmp(x->method, "HEAD") == 0 ? "GET" : x->method, *path = NULL;
    const engram_route *route = NULL;
    for (size_t i = 0; !x->route && (route = engram_route_at(i)); i++) {
        if (path ? strcmp(route->path, path) != 0 : !engram_target_fits(x->target, route->path))
            continue;
        path = route->path;
        x->route_number = i;
        if (strcmp(route->method, method) == 0) x->route = route;
        engram_buffer_printf(other_methods, "%s%s", other_methods->size > 0 ? ", " : "",
                             route->method);
    }
}

/* A browser sends no Origin for a link or an image, but says where the request comes from. */
static bool is_from_another_site(const engram_exchange *x, const char *host)
{
    const char *origin = engram_header(x, "Origin"), *site = engram_header(x, "Sec-Fetch-Site");
    if (origin) return !engram_is_own_origin(origin, host);
    return site && strcmp(site, "same-origin") != 0 && strcmp(site, "none") != 0 &&
           !(x->route && x->route->flags & ENGRAM_ROUTE_PUBLIC);
}

/* A page that has only borrowed this machine's address does not know the token. */
static void guard(engram_exchange *x)
{
    const char *host = engram_header(x, MHD_HTTP_HEADER_HOST), *token = x->server->token;
    bool is_public = x->route && x->route->flags & ENGRAM_ROUTE_PUBLIC;
    if (!host || (!token && !engram_is_loopback(host))) {
        engram_refuse(
            x, MHD_HTTP_FORBIDDEN, "forbidden",
            "Host must be localhost or a loopback address, unless the server has a token");
    } else if (is_from_another_site(x, host)) {
        engram_refuse(x, MHD_HTTP_FORBIDDEN, "forbidden",
                      "pages of other sites may not use this server");
    } else if (token && !is_public &&
               !engram_bears_token(engram_header(x, MHD_HTTP_HEADER_AUTHORIZATION), token)) {
        engram_refuse(x, MHD_HTTP_UNAUTHORIZED, "unauthorized",
                      "send the server's token, as in Authorization: Bearer TOKEN");
        x->header = MHD_HTTP_HEADER_WWW_AUTHENTICATE;
        engram_buffer_puts(&x->header_value, "Bearer");
    }
}

void engram_admit(engram_exchange *x)
{
    engram_buffer methods = {0};
    find_route(x, &methods);
    guard(x);
    if (!x->status && !x->route && methods.size == 0) {
        engram_refuse(x, MHD_HTTP_NOT_FOUND, "not_found",
                      "there is no such route; /openapi.json lists them");
    } else if (!x->status && !x->route) {
        engram_refuse(x, MHD_HTTP_METHOD_NOT_ALLOWED, "invalid", "that route takes %s",
                      (const char *)methods.data);
        x->header = MHD_HTTP_HEADER_ALLOW;
        engram_buffer_puts(&x->header_value, methods.data);
    }
    engram_buffer_free(&methods);
}

/* ---- Working ---- */

/* It is decoded as a file would be, since Windows' tools send a byte order mark, or UTF-16. */
static engram_status parse_body(const engram_exchange *x, json_t **out, engram_error *err)
{
    engram_error cause;
    if (engram_json_parse(engram_buffer_text(&x->body), x->body.size, out, &cause) != ENGRAM_OK) {
        engram_buffer text = {0};
        if (engram_text_decode(engram_buffer_text(&x->body), x->body.size, &text, NULL) ==
            ENGRAM_OK)
            engram_json_parse(engram_buffer_text(&text), text.size, out, &cause);
        engram_buffer_free(&text);
    }
    if (!*out) return engram_fail(err, cause.code, "the body: %s", cause.message);
    return json_is_object(*out)
               ? ENGRAM_OK
               : engram_fail(err, ENGRAM_ERR_INVALID, "the body must be a JSON object");
}

static engram_status take_args(engram_exchange *x, engram_error *err)
{
    const engram_route *route = x->route;
    bool is_json = route->body == ENGRAM_BODY_JSON;
    json_t *fields = is_json ? NULL : json_object();
    engram_status st =
        is_json ? parse_body(x, &fields, err) : engram_target_take_query(x->target, fields, err);
    if (st == ENGRAM_OK && is_json && strchr(x->target, '?') && strchr(x->target, '?')[1] != '\0')
        st = engram_fail(err, ENGRAM_ERR_INVALID,
                         "this route's fields go in its body, not in the URL");
    if (st == ENGRAM_OK) st = engram_target_take_path(x->target, route->path, fields, err);
    if (st == ENGRAM_OK)
        st = engram_offer_take(&route->offer, fields, is_json ? ENGRAM_STRICTLY : ENGRAM_FROM_TEXT,
                               &x->args, err);
    json_decref(fields);
    return st;
}

static void work(engram_exchange *x)
{
    engram_error cause;
    engram_handler *handle = x->route->handle ? x->route->handle : engram_send_record;
    engram_status st = x->route->flags & ENGRAM_ROUTE_UNLISTED ? ENGRAM_OK : take_args(x, &cause);
    if (st == ENGRAM_OK) st = handle(x, &cause);
    cause.code = st;
    if (st != ENGRAM_OK) engram_reply_failure(x, &cause);
}

/* Warnings wait for the result, so that a failure which follows one still has its status. */
static void send_event(const engram_event *event, void *user)
{
    engram_exchange *x = user;
    if (event->kind == ENGRAM_EVENT_ANSWER)
        engram_stream_send_json(x, "answer", json_pack("{ss}", "text", event->text));
    if (event->kind == ENGRAM_EVENT_PROGRESS)
        engram_stream_send_json(x, "progress", engram_json_progress(event));
}

static void work_with_events(engram_exchange *x)
{
    x->client.observer.on_event = send_event;
    x->client.observer.user = x;
    work(x);
    if (x->status == MHD_HTTP_OK || engram_stream_has_begun(x))
        engram_stream_send(x, x->status == MHD_HTTP_OK ? "result" : "error", &x->bytes);
}

bool engram_dispatch(engram_exchange *x)
{
    const char *accepted = engram_header(x, MHD_HTTP_HEADER_ACCEPT);
    if (x->route->flags & ENGRAM_ROUTE_STREAMS && accepted &&
        strcasestr(accepted, ENGRAM_EVENT_STREAM))
        return engram_stream_reply(x, x->route->body == ENGRAM_BODY_MCP ? work : work_with_events);
    work(x);
    return engram_send_reply(x);
}
