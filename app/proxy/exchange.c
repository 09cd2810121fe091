#include "proxy/exchange.h"

#include "base/utf8.h"
#include "net/url.h"
#include "proxy/usher.h"

#include <stdlib.h>
#include <strings.h>

enum { BLOCK_SIZE = 32 << 10, MAX_METRICS = 1 << 20 };

engram_exchange *engram_exchange_new(engram_office *office, struct MHD_Connection *connection,
                                     const char *target)
{
    engram_exchange *x = malloc(sizeof *x);
    if (x) *x = (engram_exchange){office, connection, strdup(target)};
    if (x && x->target) return x;
    free(x);
    return NULL;
}

static void finish(engram_exchange *x, unsigned status)
{
    if (!x->visit) return;
    engram_visit_finish(x->visit, status);
    engram_visit_release(&x->visit);
    engram_monitor_enter(&x->office->monitor);
    engram_monitor_announce(&x->office->monitor);
    engram_monitor_leave(&x->office->monitor);
}

void engram_exchange_free(engram_exchange *x)
{
    if (!x) return;
    engram_relay_close(x->relay);
    finish(x, 0);
    engram_buffer_free(&x->body);
    engram_buffer_free(&x->url);
    engram_buffer_free(&x->headers);
    engram_buffer_free(&x->credentials);
    free(x->target);
    free(x);
}

/* ---- Headers ---- */

static bool is_about_connection(const char *name)
{
    static const char *const names[] = {"Connection", "Keep-Alive",    "Transfer-Encoding",
                                        "TE",         "Trailer",       "Upgrade",
                                        "Expect",     "Content-Length"};
    for (size_t i = 0; i < ENGRAM_COUNT(names); i++)
        if (strcasecmp(name, names[i]) == 0) return true;
    return false;
}

static enum MHD_Result take_header(void *user, enum MHD_ValueKind kind, const char *name,
                                   const char *value)
{
    (void)kind;
    engram_exchange *x = user;
    bool is_read =
        x->route->kind <= ENGRAM_ROUTE_RESPONSES || x->route->kind == ENGRAM_ROUTE_METRICS;
    if (!value || strpbrk(name, "\r\n") || strpbrk(value, "\r\n") || is_about_connection(name) ||
        (is_read && strcasecmp(name, "Accept-Encoding") == 0))
        return MHD_YES;
    engram_buffer_printf(&x->headers, "%s: %s\n", name, value);
    if (strcasecmp(name, "Authorization") == 0 || strcasecmp(name, "X-Api-Key") == 0)
        engram_buffer_printf(&x->credentials, "%s: %s\n", name, value);
    return MHD_YES;
}

static void give_headers(struct MHD_Response *response, const char *lines)
{
    char *copy = strdup(lines), *rest = copy;
    for (char *name; (name = strsep(&rest, "\n"));) {
        char *value = strchr(name, ':');
        if (!value) continue;
        *value++ = '\0';
        if (!is_about_connection(name))
            MHD_add_response_header(response, name, value + strspn(value, " \t"));
    }
    free(copy);
}

/* ---- Replies ---- */

static bool queue(const engram_exchange *x, unsigned status, struct MHD_Response *response)
{
    if (!response) return false;
    bool queued = MHD_queue_response(x->connection, status, response) == MHD_YES;
    MHD_destroy_response(response);
    return queued;
}

static bool send_text(engram_exchange *x, unsigned status, const char *type, const char *text)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_MUST_COPY);
    if (response) MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    finish(x, status);
    return queue(x, status, response);
}

/* In the form of the server's own errors. */
static bool send_error(engram_exchange *x, unsigned status, engram_error *err)
{
    engram_utf8_scrub(err->message, strlen(err->message));
    json_t *json = json_pack(
        "{s{si ss ss}}", "error", "code", (int)status, "message", err->message, "type",
        status == MHD_HTTP_BAD_GATEWAY ? "upstream_unreachable" : "invalid_request_error");
    char *text = json_dumps(json, JSON_COMPACT);
    bool sent = text && send_text(x, status, "application/json; charset=utf-8", text);
    free(text);
    json_decref(json);
    return sent;
}

static ssize_t pass_on(void *user, uint64_t position, char *block, size_t capacity)
{
    (void)position;
    engram_exchange *x = user;
    engram_error err;
    size_t n = 0;
    engram_status st = engram_relay_read(x->relay, block, capacity, &n, &err);
    if (st == ENGRAM_ERR_NETWORK) finish(x, MHD_HTTP_BAD_GATEWAY);
    if (st != ENGRAM_OK) return MHD_CONTENT_READER_END_WITH_ERROR;
    if (x->visit) engram_counts_scan(&x->visit->reply, block, n);
    x->n_left -= (int64_t)n;
    if (n == 0 || x->n_left == 0) finish(x, engram_relay_code(x->relay));
    return n > 0 ? (ssize_t)n : MHD_CONTENT_READER_END_OF_STREAM;
}

static bool send_theirs(engram_exchange *x)
{
    x->n_left = engram_relay_length(x->relay);
    struct MHD_Response *response = MHD_create_response_from_callback(
        x->n_left < 0 ? MHD_SIZE_UNKNOWN : (uint64_t)x->n_left, BLOCK_SIZE, pass_on, x, NULL);
    if (response) give_headers(response, engram_relay_headers(x->relay));
    if (x->n_left == 0) finish(x, engram_relay_code(x->relay));
    return queue(x, engram_relay_code(x->relay), response);
}

/* The server's own metrics come first, if it has any, and its key guards both. */
static bool send_metrics(engram_exchange *x, bool was_reached)
{
    unsigned code = was_reached ? engram_relay_code(x->relay) : 0;
    if (code == MHD_HTTP_UNAUTHORIZED || code == MHD_HTTP_FORBIDDEN) return send_theirs(x);
    engram_buffer text = {0};
    if (code == MHD_HTTP_OK &&
        engram_relay_read_all(x->relay, MAX_METRICS, &text, NULL) != ENGRAM_OK)
        engram_buffer_free(&text);
    engram_ledger_put_metrics(&x->office->ledger, &text);
    bool sent = !text.failed && send_text(x, MHD_HTTP_OK, "text/plain; version=0.0.4", text.data);
    engram_buffer_free(&text);
    return sent;
}

/* ---- Requests ---- */

static bool asks(const engram_exchange *x, const char *key, const char *value)
{
    const char *given = MHD_lookup_connection_value(x->connection, MHD_GET_ARGUMENT_KIND, key);
    return given && strcmp(given, value) == 0;
}

static void before_change(const engram_exchange *x, engram_patron patron)
{
    bool is_load = asks(x, "action", "restore");
    size_t slot = SIZE_MAX;
    if (is_load || asks(x, "action", "erase"))
        slot = strtoul(x->target + strlen(x->route->path), NULL, 10);
    engram_save_all(x->office, is_load ? ENGRAM_BEFORE_LOAD : ENGRAM_BEFORE_EDIT, slot, patron);
}

static void make_ready(engram_exchange *x, engram_patron patron)
{
    engram_office *office = x->office;
    if (x->route->kind == ENGRAM_ROUTE_CHANGES_SLOTS) before_change(x, patron);
    if (x->route->kind <= ENGRAM_ROUTE_TAKES_SLOT)
        x->visit = engram_visit_start(&office->ledger, x->route);
    bool may_load = !asks(x, "autoload", "false") && !asks(x, "autoload", "0");
    engram_upstream up = {office->url, "", engram_buffer_text(&x->credentials), may_load, patron};
    if (x->visit) engram_usher(office, up, &x->body, x->visit);
}

static engram_status forward(engram_exchange *x, engram_error *err)
{
    const union MHD_ConnectionInfo *info =
        MHD_get_connection_info(x->connection, MHD_CONNECTION_INFO_CONNECTION_FD);
    engram_patron patron = {&x->office->observer, info ? info->connect_fd : -1};
    MHD_get_connection_values(x->connection, MHD_HEADER_KIND, take_header, x);
    engram_buffer_printf(&x->url, "%s%s", x->office->url, x->target);
    if (x->body.failed || x->url.failed || x->headers.failed || x->credentials.failed)
        return engram_fail_nomem(err);

    make_ready(x, patron);
    engram_request request = {x->method,    x->url.data,  engram_buffer_text(&x->headers),
                              x->body.data, x->body.size, patron};
    return engram_relay_start(&request, &x->relay, err);
}

bool engram_exchange_answer(engram_exchange *x)
{
    engram_error err;
    x->route = engram_route_of(x->method, x->target);
    if (x->is_too_large) {
        engram_error_set(&err, ENGRAM_ERR_LIMIT, "the request is over %zu bytes; see --max-body",
                         x->office->ledger.options->max_body);
        return send_error(x, MHD_HTTP_CONTENT_TOO_LARGE, &err);
    }
    if (x->target[0] != '/') { /* anything else could change the host that it is appended to */
        engram_error_set(&err, ENGRAM_ERR_INVALID, "the request's target is not a path");
        return send_error(x, MHD_HTTP_BAD_REQUEST, &err);
    }

    engram_status st = forward(x, &err);
    if (st == ENGRAM_ERR_CANCELLED) return false;
    if (x->route->kind == ENGRAM_ROUTE_METRICS) return send_metrics(x, st == ENGRAM_OK);
    if (st == ENGRAM_OK) return send_theirs(x);
    engram_buffer shown = {0};
    engram_url_put_public(&shown, x->office->url);
    engram_error_prefix(&err, "the upstream llama-server at %s is unreachable",
                        engram_buffer_text(&shown));
    engram_buffer_free(&shown);
    return send_error(x, MHD_HTTP_BAD_GATEWAY, &err);
}
