#include "proxy/exchange.h"

#include "net/url.h"
#include "proxy/usher.h"

#include <stdlib.h>
#include <strings.h>
#include <sys/socket.h>

enum { POLL_MS = 250 };

engram_proxy_exchange *engram_exchange_new(engram_office *office, struct MHD_Connection *connection,
                                           const char *target)
{
    engram_proxy_exchange *x = malloc(sizeof *x);
    if (x) *x = (engram_proxy_exchange){office, connection, strdup(target)};
    if (x && x->target) return x;
    free(x);
    return NULL;
}

void engram_exchange_finish(engram_proxy_exchange *x, unsigned status)
{
    if (!x->visit) return;
    engram_visit_finish(x->visit, status);
    engram_visit_release(&x->visit);
    engram_monitor_enter(&x->office->monitor);
    engram_monitor_announce(&x->office->monitor);
    engram_monitor_leave(&x->office->monitor);
}

void engram_exchange_free(engram_proxy_exchange *x)
{
    if (!x) return;
    while (!engram_errand_await(&x->forwarding, POLL_MS))
        shutdown(x->patron.socket, SHUT_RD); /* which it takes for the client's leaving */
    engram_relay_close(x->relay);
    engram_exchange_finish(x, 0);
    engram_buffer_free(&x->body);
    engram_buffer_free(&x->url);
    engram_buffer_free(&x->headers);
    engram_buffer_free(&x->credentials);
    free(x->target);
    free(x);
}

bool engram_is_about_connection(const char *name)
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
    engram_proxy_exchange *x = user;
    bool is_read =
        x->route->kind <= ENGRAM_ROUTE_RESPONSES || x->route->kind == ENGRAM_ROUTE_METRICS;
    if (!value || strpbrk(name, "\r\n") || strpbrk(value, "\r\n") ||
        engram_is_about_connection(name) || (is_read && strcasecmp(name, "Accept-Encoding") == 0))
        return MHD_YES;
    engram_buffer_printf(&x->headers, "%s: %s\n", name, value);
    if (strcasecmp(name, "Authorization") == 0 || strcasecmp(name, "X-Api-Key") == 0)
        engram_buffer_printf(&x->credentials, "%s: %s\n", name, value);
    return MHD_YES;
}

static bool asks(const engram_proxy_exchange *x, const char *key, const char *value)
{
    const char *given = MHD_lookup_connection_value(x->connection, MHD_GET_ARGUMENT_KIND, key);
    return given && strcmp(given, value) == 0;
}

static void before_change(const engram_proxy_exchange *x)
{
    bool is_load = asks(x, "action", "restore");
    size_t slot = SIZE_MAX;
    if (is_load || asks(x, "action", "erase"))
        slot = strtoul(x->target + strlen(x->route->path), NULL, 10);
    engram_save_all(x->office, is_load ? ENGRAM_BEFORE_LOAD : ENGRAM_BEFORE_EDIT, slot, x->patron);
}

static void forward(void *user)
{
    engram_proxy_exchange *x = user;
    engram_proxy_upstream up = {x->office->url, "", engram_buffer_text(&x->credentials),
                                x->may_load, x->patron};
    if (x->visit) engram_usher(x->office, up, &x->body, x->visit);
    engram_request request = {x->method,    x->url.data,  engram_buffer_text(&x->headers),
                              x->body.data, x->body.size, x->patron};
    x->outcome.code = engram_relay_start(&request, &x->relay, &x->outcome);
}

/* Tells whether the server has answered. If not, a client of a stream has been kept too long from
 * the signs of life that the server would have given it. */
static bool forward_in_time(engram_proxy_exchange *x)
{
    if (!x->visit) {
        forward(x);
        return true;
    }
    engram_errand_start(&x->forwarding, forward, x);
    while (!engram_errand_await(&x->forwarding, POLL_MS)) {
        double since = x->visit->silent_since_ms;
        if (since > 0 && engram_now_ms() > since + ENGRAM_PING_MS) return false;
    }
    return true;
}

static bool take_request(engram_proxy_exchange *x)
{
    const union MHD_ConnectionInfo *info =
        MHD_get_connection_info(x->connection, MHD_CONNECTION_INFO_CONNECTION_FD);
    x->patron = (engram_patron){&x->office->observer, info ? info->connect_fd : -1};
    x->may_load = !asks(x, "autoload", "false") && !asks(x, "autoload", "0");
    MHD_get_connection_values(x->connection, MHD_HEADER_KIND, take_header, x);
    engram_buffer_printf(&x->url, "%s%s", x->office->url, x->target);
    return !x->body.failed && !x->url.failed && !x->headers.failed && !x->credentials.failed;
}

bool engram_exchange_answer(engram_proxy_exchange *x)
{
    engram_error err;
    x->route = engram_route_of(x->method, x->target);
    if (x->is_too_large) {
        engram_error_set(&err, ENGRAM_ERR_LIMIT, "the request is over %zu bytes; see --max-body",
                         x->office->ledger.options->max_body);
        return engram_send_error(x, MHD_HTTP_CONTENT_TOO_LARGE, &err);
    }
    if (x->target[0] != '/') { /* anything else could change the host that it is appended to */
        engram_error_set(&err, ENGRAM_ERR_INVALID, "the request's target is not a path");
        return engram_send_error(x, MHD_HTTP_BAD_REQUEST, &err);
    }

    if (!take_request(x)) return false;
    if (x->route->kind == ENGRAM_ROUTE_CHANGES_SLOTS) before_change(x);
    if (x->route->kind <= ENGRAM_ROUTE_TAKES_SLOT)
        x->visit = engram_visit_start(&x->office->ledger, x->route);
    if (!forward_in_time(x)) return engram_send_early(x);

    engram_status st = x->outcome.code;
    if (st == ENGRAM_ERR_CANCELLED) return false;
    if (x->route->kind == ENGRAM_ROUTE_METRICS) return engram_send_metrics(x, st == ENGRAM_OK);
    if (st == ENGRAM_OK) return engram_send_theirs(x);
    engram_buffer shown = {0};
    engram_url_put_public(&shown, x->office->url);
    engram_error_prefix(&x->outcome, "the upstream llama-server at %s is unreachable",
                        engram_buffer_text(&shown));
    engram_buffer_free(&shown);
    return engram_send_error(x, MHD_HTTP_BAD_GATEWAY, &x->outcome);
}
