/* Every route, as data: the dispatcher, the OpenAPI description and the command line's client all
 * work from it. */
#ifndef ENGRAM_HTTP_ROUTES_H
#define ENGRAM_HTTP_ROUTES_H

#include "ops/offer.h"

typedef struct engram_exchange engram_exchange;

/* Gives the exchange its reply, or fails. */
typedef engram_status engram_handler(engram_exchange *x, engram_error *err);

typedef enum {
    ENGRAM_BODY_NONE, /* fields come from the path and the query, unless the body is JSON */
    ENGRAM_BODY_JSON,
    ENGRAM_BODY_BYTES,
    ENGRAM_BODY_FORM, /* with a part named "file" */
    ENGRAM_BODY_MCP
} engram_body_kind;

enum {
    ENGRAM_ROUTE_STREAMS = 1,  /* to a client that accepts server-sent events */
    ENGRAM_ROUTE_PUBLIC = 2,   /* it shows nothing of the store, and needs no token */
    ENGRAM_ROUTE_UNLISTED = 4, /* in the OpenAPI description */
    ENGRAM_ROUTE_FOREIGN = 8   /* it is engram-kv's, whose errors have a "detail" */
};

typedef struct {
    const char *method; /* NULL ends a list */
    const char *path, *name, *summary;
    engram_offer offer;
    engram_body_kind body;
    unsigned flags;
    engram_handler *handle; /* NULL sends the operation's record */
    const char *list;       /* the key under which all of its records are sent instead */
    const char *record;     /* the reply's schema, if it is not the operation's */
    const char *media_type; /* of a reply that is not JSON */
} engram_route;

/* NULL past the last. A route's number is its place in this order. */
const engram_route *engram_route_at(size_t number);

extern const engram_route engram_routes_of_engram_kv[];

/* rest.c */
engram_handler engram_send_record, engram_send_list, engram_send_page_of_list, engram_take_file,
    engram_take_input, engram_send_export;

/* Each of these has a file to itself. */
engram_handler engram_send_openapi, engram_send_figures, engram_send_asset, engram_speak_mcp;

#endif
