#include "http/front.h"

#include "http/dispatch.h"
#include "http/stream.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MAX_CONNECTIONS = 512,
    HEADER_MEMORY = 64 << 10,
    SILENT_SECONDS = 30,
    FULL_BODIES = 8 /* that all requests together may be holding */
};

static const engram_service_limits *limits_of(const engram_server *server)
{
    return engram_service_get_limits(server->service);
}

static unsigned patience(const engram_server *server)
{
    return (unsigned)ceil(fmin(limits_of(server)->timeout_ms / 1e3, SILENT_SECONDS));
}

static void set_patience(const engram_exchange *x, unsigned seconds)
{
    MHD_set_connection_option(x->connection, MHD_CONNECTION_OPTION_TIMEOUT, seconds);
}

/* Only this sees the target as the client wrote it. */
static void *begin(void *server, const char *target, struct MHD_Connection *connection)
{
    return engram_exchange_create(server, connection, target);
}

static void refuse_as_slow(engram_exchange *x)
{
    if (!x->status)
        engram_refuse(x, MHD_HTTP_REQUEST_TIMEOUT, "timeout",
                      "the request took too long to arrive");
    engram_blurt_reply(x);
}

static void drop_body(engram_exchange *x)
{
    x->server->n_body_bytes -= x->body.size;
    engram_buffer_free(&x->body);
}

static void end(void *user, struct MHD_Connection *connection, void **state,
                enum MHD_RequestTerminationCode why)
{
    (void)connection;
    engram_server *server = user;
    engram_exchange *x = *state;
    if (!x) return;
    engram_stream_end(x);
    if (why == MHD_REQUEST_TERMINATED_TIMEOUT_REACHED && !x->is_sent) refuse_as_slow(x);
    if (x->status)
        engram_metrics_count(server->metrics, x->route ? x->route_number : ENGRAM_NO_ROUTE,
                             x->status, engram_now_ms() - x->started_ms);
    drop_body(x);
    bool was_in_hand = x->is_in_hand;
    engram_exchange_destroy(x);
    *state = NULL;

    engram_monitor_enter(&server->monitor);
    server->n_in_hand -= was_in_hand;
    if (server->is_closing) engram_monitor_announce(&server->monitor);
    engram_monitor_leave(&server->monitor);
}

static void check_size(engram_exchange *x, uint64_t size)
{
    size_t limit = limits_of(x->server)->max_body;
    if (!x->status && size > limit)
        engram_refuse(x, 413, "limit", "the body is over the limit of %zu bytes (--max-body)",
                      limit);
}

static void take_headers(engram_exchange *x)
{
    engram_server *server = x->server;
    engram_monitor_enter(&server->monitor);
    x->is_in_hand = !server->is_closing;
    server->n_in_hand += x->is_in_hand;
    engram_monitor_leave(&server->monitor);

    const char *length = engram_header(x, MHD_HTTP_HEADER_CONTENT_LENGTH);
    engram_admit(x);
    if (length) check_size(x, strtoull(length, NULL, 10));
    if (!x->status && !x->is_in_hand)
        engram_refuse(x, MHD_HTTP_SERVICE_UNAVAILABLE, "stopping", "the server is stopping");
}

/* What follows a refusal is read and dropped: many clients look for no reply until all is sent. */
static void take_piece(engram_exchange *x, const char *piece, size_t size)
{
    check_size(x, x->body.size + size);
    if (!x->status && x->server->n_body_bytes / FULL_BODIES > limits_of(x->server)->max_body)
        engram_refuse(x, MHD_HTTP_TOO_MANY_REQUESTS, "busy",
                      "too many large requests are in hand; try again");
    size_t before = x->body.size;
    if (!x->status) engram_buffer_put(&x->body, piece, size);
    x->server->n_body_bytes += x->body.size - before;
    if (x->body.failed) engram_reply_failure(x, &(engram_error){ENGRAM_ERR_NOMEM, "out of memory"});
    if (x->status) drop_body(x);
}

/* Whether a client can be refused before its body: it waits to hear, or it is sending a flood. */
static bool can_spare_body(const engram_exchange *x)
{
    const char *length = engram_header(x, MHD_HTTP_HEADER_CONTENT_LENGTH);
    return engram_header(x, MHD_HTTP_HEADER_EXPECT) ||
           (length && strtoull(length, NULL, 10) / FULL_BODIES > limits_of(x->server)->max_body);
}

static bool answer(engram_exchange *x)
{
    set_patience(x, 0); /* the work has a deadline of its own */
    bool ok = x->status ? engram_send_reply(x) : engram_dispatch(x);
    set_patience(x, x->stream ? SILENT_SECONDS : patience(x->server)); /* to outlast a heartbeat */
    return ok;
}

/* Called once for the headers, once for each piece of the body, and once more. */
static enum MHD_Result proceed(void *user, struct MHD_Connection *connection, const char *path,
                               const char *method, const char *version, const char *piece,
                               size_t *size, void **state)
{
    (void)user, (void)connection, (void)path, (void)version;
    engram_exchange *x = *state;
    if (!x) return MHD_NO;
    if (!x->method) {
        x->method = method;
        take_headers(x);
        if (!x->status || !can_spare_body(x)) return MHD_YES;
    } else if (*size > 0) {
        take_piece(x, piece, *size);
        *size = 0;
        if (engram_now_ms() < x->client.deadline_ms) return MHD_YES;
        refuse_as_slow(x);
        return MHD_NO;
    }
    return answer(x) ? MHD_YES : MHD_NO;
}

engram_status engram_server_start(engram_server *server, int listener, struct MHD_Daemon **out,
                                  engram_error *err)
{
    sigset_t all, before; /* its threads inherit this */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    *out = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
        proceed, NULL, MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_URI_LOG_CALLBACK, begin,
        server, MHD_OPTION_NOTIFY_COMPLETED, end, server, MHD_OPTION_CONNECTION_LIMIT,
        (unsigned)MAX_CONNECTIONS, MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)HEADER_MEMORY,
        MHD_OPTION_CONNECTION_TIMEOUT, patience(server), MHD_OPTION_END);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (*out) return ENGRAM_OK;
    close(listener);
    return engram_fail(err, ENGRAM_ERR_NETWORK, "the HTTP server could not be started");
}

void engram_server_stop(engram_server *server, struct MHD_Daemon *daemon)
{
    if (!daemon) return;
    engram_monitor_enter(&server->monitor);
    server->is_closing = true;
    /* All work is over by its deadline, but a client may be slow to take its reply. */
    double until = engram_service_deadline(server->service) + patience(server) * 1e3;
    while (server->n_in_hand > 0 && engram_now_ms() < until)
        engram_monitor_wait(&server->monitor, 1000);
    engram_monitor_leave(&server->monitor);
    MHD_stop_daemon(daemon);
}
