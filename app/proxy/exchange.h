/* An exchange: one request from a client, and the reply that is relayed to it. */
#ifndef ENGRAM_PROXY_EXCHANGE_H
#define ENGRAM_PROXY_EXCHANGE_H

#include "proxy/desk.h"

#include <microhttpd.h>

typedef struct {
    engram_office *office;
    struct MHD_Connection *connection;
    char *target;
    const char *method; /* borrowed from the connection */
    engram_buffer body;
    bool is_too_large;

    const engram_route *route;
    engram_buffer url, headers, credentials;
    engram_visit *visit; /* NULL unless it takes a slot */
    engram_relay *relay;
    int64_t n_left; /* of the reply's body; negative if that is not known */
} engram_exchange;

/* NULL if out of memory. */
engram_exchange *engram_exchange_new(engram_office *office, struct MHD_Connection *connection,
                                     const char *target);
void engram_exchange_free(engram_exchange *x);

/* Queues a reply, once the request is whole. False if the connection is to be closed instead. */
bool engram_exchange_answer(engram_exchange *x);

#endif
