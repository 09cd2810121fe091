/* Answering a client: with the server's reply, or with one of the proxy's own. */
#include "proxy/exchange.h"

#include "base/suffix.h"
#include "base/utf8.h"

#include <stdlib.h>
#include <strings.h>

enum { BLOCK_SIZE = 32 << 10, MAX_WHOLE_REPLY = 1 << 20 };

static void give_headers(struct MHD_Response *response, const char *lines, const char *prefix)
{
    char *copy = strdup(lines), *rest = copy;
    for (char *name; (name = strsep(&rest, "\n"));) {
        char *value = strchr(name, ':');
        if (!value) continue;
        *value++ = '\0';
        if (!engram_is_about_connection(name) && strncasecmp(name, prefix, strlen(prefix)) == 0)
            MHD_add_response_header(response, name, value + strspn(value, " \t"));
    }
    free(copy);
}

static bool queue(const engram_proxy_exchange *x, unsigned status, struct MHD_Response *response)
{
    if (!response) return false;
    bool queued = MHD_queue_response(x->connection, status, response) == MHD_YES;
    MHD_destroy_response(response);
    return queued;
}

static bool send_text(engram_proxy_exchange *x, unsigned status, const char *type, const char *text)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_MUST_COPY);
    if (response) MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    engram_exchange_finish(x, status);
    return queue(x, status, response);
}

bool engram_send_error(engram_proxy_exchange *x, unsigned status, engram_error *err)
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

/* OpenAI's clients hang up on this event, without waiting for the end of the body. */
#define LAST_EVENT "data: [DONE]\n\n"

static ssize_t pass_on(void *user, uint64_t position, char *block, size_t capacity)
{
    (void)position;
    engram_proxy_exchange *x = user;
    engram_error err;
    size_t n = 0;
    engram_status st = engram_relay_read(x->relay, block, capacity, &n, &err);
    if (st == ENGRAM_ERR_NETWORK) engram_exchange_finish(x, MHD_HTTP_BAD_GATEWAY);
    if (st != ENGRAM_OK) return MHD_CONTENT_READER_END_WITH_ERROR;
    if (x->visit) engram_counts_scan(&x->visit->reply, block, n);
    x->n_left -= (int64_t)n;
    if (n == 0 || x->n_left == 0 || engram_ends_with(block, n, LAST_EVENT))
        engram_exchange_finish(x, engram_relay_code(x->relay));
    return n > 0 ? (ssize_t)n : MHD_CONTENT_READER_END_OF_STREAM;
}

bool engram_send_theirs(engram_proxy_exchange *x)
{
    x->n_left = engram_relay_length(x->relay);
    struct MHD_Response *response = MHD_create_response_from_callback(
        x->n_left < 0 ? MHD_SIZE_UNKNOWN : (uint64_t)x->n_left, BLOCK_SIZE, pass_on, x, NULL);
    if (response) give_headers(response, engram_relay_headers(x->relay), "");
    if (x->n_left == 0) engram_exchange_finish(x, engram_relay_code(x->relay));
    return queue(x, engram_relay_code(x->relay), response);
}

bool engram_send_metrics(engram_proxy_exchange *x, bool was_reached)
{
    unsigned code = was_reached ? engram_relay_code(x->relay) : 0;
    if (code == MHD_HTTP_UNAUTHORIZED || code == MHD_HTTP_FORBIDDEN) return engram_send_theirs(x);
    engram_buffer text = {0};
    if (code == MHD_HTTP_OK &&
        engram_relay_read_all(x->relay, MAX_WHOLE_REPLY, &text, NULL) != ENGRAM_OK)
        engram_buffer_free(&text);
    engram_ledger_put_metrics(&x->office->ledger, &text);
    bool sent = !text.failed && send_text(x, MHD_HTTP_OK, "text/plain; version=0.0.4", text.data);
    engram_buffer_free(&text);
    return sent;
}

/* ---- A stream that begins before the server's ---- */

static ssize_t put_block(char *block, size_t capacity, const void *bytes, size_t n)
{
    if (n > capacity) return MHD_CONTENT_READER_END_WITH_ERROR;
    memcpy(block, bytes, n);
    return (ssize_t)n;
}

/* It is too late for a status, so a refusal becomes an event, as the server's own would by now. */
static ssize_t pass_on_refusal(engram_proxy_exchange *x, char *block, size_t capacity)
{
    engram_buffer event = {0};
    bool is_named = x->route->kind == ENGRAM_ROUTE_MESSAGES;
    engram_buffer_puts(&event, is_named ? "event: error\ndata: " : "data: ");
    engram_status st = engram_relay_read_all(x->relay, capacity / 2, &event, NULL);
    engram_buffer_puts(&event, "\n\n");
    engram_exchange_finish(x, engram_relay_code(x->relay));
    ssize_t n = st == ENGRAM_OK ? put_block(block, capacity, event.data, event.size)
                                : MHD_CONTENT_READER_END_WITH_ERROR;
    engram_buffer_free(&event);
    return n;
}

static ssize_t ping_then_pass_on(void *user, uint64_t position, char *block, size_t capacity)
{
    static const char ping[] = ":\n\n";
    engram_proxy_exchange *x = user;
    if (!engram_errand_await(&x->forwarding, position > 0 ? ENGRAM_PING_MS : 0))
        return put_block(block, capacity, ping, strlen(ping));
    if (x->outcome.code == ENGRAM_ERR_NETWORK) engram_exchange_finish(x, MHD_HTTP_BAD_GATEWAY);
    if (x->outcome.code != ENGRAM_OK) return MHD_CONTENT_READER_END_WITH_ERROR;
    if (x->visit && engram_relay_code(x->relay) != MHD_HTTP_OK)
        return pass_on_refusal(x, block, capacity);
    return pass_on(x, position, block, capacity);
}

/* Which pages may read a reply is for the server to say, and it says so of any. */
static void give_permission(const engram_proxy_exchange *x, struct MHD_Response *response)
{
    const char *origin =
        MHD_lookup_connection_value(x->connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_ORIGIN);
    if (!origin) return;
    char *url = engram_format("%s/health", x->office->url),
         *header = engram_format("Origin: %s\n", origin);
    engram_relay *relay = NULL;
    if (url && header &&
        engram_relay_start(&(engram_request){"HEAD", url, header, .patron = x->patron}, &relay,
                           NULL) == ENGRAM_OK) {
        give_headers(response, engram_relay_headers(relay), "Access-Control-");
    }
    engram_relay_close(relay);
    free(url);
    free(header);
}

bool engram_send_early(engram_proxy_exchange *x)
{
    struct MHD_Response *response =
        MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_SIZE, ping_then_pass_on, x, NULL);
    x->n_left = -1;
    if (response) give_permission(x, response);
    if (response)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, "text/event-stream");
    return queue(x, MHD_HTTP_OK, response);
}
