/* Someone that a server is working for, for the length of one request. */
#ifndef ENGRAM_SERVICE_CLIENT_H
#define ENGRAM_SERVICE_CLIENT_H

#include "net/relay.h"

#include <jansson.h>

typedef enum { ENGRAM_NOT_REFUSED, ENGRAM_TOO_BUSY, ENGRAM_TOO_LATE } engram_refusal;

/* Start from {.socket}, or -1. */
typedef struct {
    int socket;               /* whose closing cancels the work */
    double deadline_ms;       /* by engram_now_ms(), or 0 */
    engram_observer observer; /* hears every event; any thread may set `cancelled` */
    bool yields;              /* it takes a handle only if no one else wants it, and gives it up */

    engram_refusal refusal; /* why the work failed with ENGRAM_ERR_CANCELLED, if not by its wish */
    json_t *warnings;       /* an array of the first few, or NULL */
    size_t n_warnings;
} engram_client;

void engram_client_free(engram_client *client);

/* ENGRAM_ERR_CANCELLED if the work is no longer wanted. Safe in any thread. */
engram_status engram_client_poll(const engram_client *client, engram_error *err);

/* An engram_event_fn, whose user is the client. */
void engram_client_hear(const engram_event *event, void *user);

/* Gives a record the "warnings" so far, if there are any. Takes over the record, and returns it or
 * NULL. */
json_t *engram_client_annotate(const engram_client *client, json_t *record);

#endif
