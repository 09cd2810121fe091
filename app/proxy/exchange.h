/* An exchange: one request from a client, and the reply that is relayed to it. */
#ifndef ENGRAM_PROXY_EXCHANGE_H
#define ENGRAM_PROXY_EXCHANGE_H

#include "proxy/desk.h"
#include "proxy/errand.h"

#include <microhttpd.h>

/* The longest that a stream stays silent while the proxy has the server at work on it. */
enum { ENGRAM_PING_MS = 5000 };

typedef struct {
    engram_office *office;
    struct MHD_Connection *connection;
    char *target;
    const char *method; /* borrowed from the connection */
    engram_buffer body;
    bool is_too_large;

    const engram_proxy_route *route;
    engram_buffer url, headers, credentials;
    engram_patron patron;
    bool may_load;
    engram_visit *visit; /* NULL unless it takes a slot */

    engram_errand forwarding; /* which has the body and these two until it is over */
    engram_relay *relay;
    engram_error outcome;
    int64_t n_left; /* of the reply's body; negative if that is not known */
} engram_proxy_exchange;

/* NULL if out of memory. */
engram_proxy_exchange *engram_exchange_new(engram_office *office, struct MHD_Connection *connection,
                                           const char *target);
void engram_exchange_free(engram_proxy_exchange *x);

/* Queues a reply, once the request is whole. False if the connection is to be closed instead. */
bool engram_exchange_answer(engram_proxy_exchange *x);

/* Ends its visit, if that has not been done. */
void engram_exchange_finish(engram_proxy_exchange *x, unsigned status);

/* Whether a header is one that a proxy does not pass on. */
bool engram_is_about_connection(const char *name);

/* ---- respond.c. Each tells whether it has queued a reply. ---- */

bool engram_send_theirs(engram_proxy_exchange *x);

/* In the form of the server's own errors. */
bool engram_send_error(engram_proxy_exchange *x, unsigned status, engram_error *err);

/* The server's own metrics come first, if it has any, and its key guards both. */
bool engram_send_metrics(engram_proxy_exchange *x, bool was_reached);

/* Begins a stream of events with comments, while the request is still on its way to the server. */
bool engram_send_early(engram_proxy_exchange *x);

#endif
