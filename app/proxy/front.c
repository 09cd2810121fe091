#include "proxy/front.h"

#include "proxy/exchange.h"

#include <stdlib.h>
#include <unistd.h>

enum { MAX_CONNECTIONS = 512, HEADER_MEMORY = 128 << 10, IDLE_SECONDS = 120, BUSY_SECONDS = 3600 };

/* Only this sees the target as the client wrote it. */
static void *begin(void *office, const char *target, struct MHD_Connection *connection)
{
    return engram_exchange_new(office, connection, target);
}

static void set_timeout(struct MHD_Connection *connection, unsigned seconds)
{
    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, seconds);
}

static void end(void *office, struct MHD_Connection *connection, void **state,
                enum MHD_RequestTerminationCode why)
{
    (void)office, (void)why;
    engram_exchange_free(*state);
    *state = NULL;
    set_timeout(connection, IDLE_SECONDS);
}

static bool declares_more_than(struct MHD_Connection *connection, size_t limit)
{
    const char *length =
        MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_CONTENT_LENGTH);
    return length && strtoull(length, NULL, 10) > limit;
}

/* Called once for the headers, once for each piece of the body, and once more. */
static enum MHD_Result proceed(void *user, struct MHD_Connection *connection, const char *path,
                               const char *method, const char *version, const char *piece,
                               size_t *size, void **state)
{
    (void)path, (void)version;
    const engram_office *office = user;
    engram_proxy_exchange *x = *state;
    size_t limit = office->ledger.options->max_body;
    if (!x) return MHD_NO;
    if (!x->method) {
        x->method = method;
        x->is_too_large = declares_more_than(connection, limit);
        if (!x->is_too_large) return MHD_YES;
    } else if (*size > 0) {
        x->is_too_large |= *size > limit - x->body.size;
        if (!x->is_too_large) engram_buffer_put(&x->body, piece, *size);
        *size = 0;
        return MHD_YES;
    }
    set_timeout(connection, BUSY_SECONDS);
    return engram_exchange_answer(x) ? MHD_YES : MHD_NO;
}

engram_status engram_front_start(engram_office *office, int listener, engram_front **out,
                                 engram_error *err)
{
    *out = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
        proceed, office, MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_URI_LOG_CALLBACK, begin,
        office, MHD_OPTION_NOTIFY_COMPLETED, end, office, MHD_OPTION_CONNECTION_LIMIT,
        (unsigned)MAX_CONNECTIONS, MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)HEADER_MEMORY,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    if (*out) return ENGRAM_OK;
    close(listener);
    return engram_fail(err, ENGRAM_ERR_NETWORK, "the HTTP server could not be started");
}

void engram_front_stop(engram_front *front)
{
    if (front) MHD_stop_daemon(front);
}
