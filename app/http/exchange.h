/* One request, and its reply. */
#ifndef ENGRAM_HTTP_EXCHANGE_H
#define ENGRAM_HTTP_EXCHANGE_H

#include "http/routes.h"
#include "http/server.h"

#include <microhttpd.h>

struct engram_exchange {
    engram_server *server;
    struct MHD_Connection *connection;
    int socket;
    double started_ms;
    char *target;
    const char *method;        /* NULL until the headers have come */
    const engram_route *route; /* may be NULL */
    size_t route_number;
    engram_buffer body;
    json_t *args; /* for the route's operation */
    engram_client client;
    bool is_in_hand; /* it counts in the server's */

    /* The reply. It is `file` unless that is -1, and otherwise `bytes`. */
    unsigned status; /* 0 until there is one */
    const char *media_type;
    engram_buffer bytes;
    int file;
    const char *header; /* one more, or NULL */
    engram_buffer header_value;
    bool is_sent;

    struct engram_stream *stream; /* NULL unless the client takes events */
};

/* NULL if out of memory. */
engram_exchange *engram_exchange_create(engram_server *server, struct MHD_Connection *connection,
                                        const char *target);
void engram_exchange_destroy(engram_exchange *x);

/* A request's header, borrowed; or NULL. */
const char *engram_header(const engram_exchange *x, const char *name);

/* ---- Replying. Each replaces an earlier reply. ---- */

/* Takes over the value, which if NULL is taken for a want of memory. */
engram_status engram_reply_json(engram_exchange *x, json_t *value, engram_error *err);

/* `code` is a word for programs, and the message is for people. */
void engram_refuse(engram_exchange *x, unsigned status, const char *code, const char *format, ...)
    ENGRAM_PRINTF(4, 5);

void engram_reply_failure(engram_exchange *x, const engram_error *cause);

/* Hands the reply to the library. False if the connection has to be closed instead. */
bool engram_send_reply(engram_exchange *x);

/* The same for a response that is already made, which may be NULL. */
bool engram_send_response(engram_exchange *x, unsigned status, struct MHD_Response *response);

/* Writes it to the socket, if that can be done at once. This is for the middle of a request's body,
 * when the library takes no reply; close the connection afterwards. */
void engram_blurt_reply(engram_exchange *x);

#endif
