/* One HTTP request of any kind, whose reply is read as it arrives.
 *
 * It is for a server close by, so nothing is retried, no redirect is followed and no proxy is used.
 * Each has a connection of its own, since an idle one would occupy one of the server's threads. */
#ifndef ENGRAM_NET_RELAY_H
#define ENGRAM_NET_RELAY_H

#include "base/buffer.h"
#include "base/observer.h"

/* Who wants a reply. Once they no longer do, a wait for it is ENGRAM_ERR_CANCELLED. */
typedef struct {
    const engram_observer *observer; /* may be NULL */
    int socket;                      /* of a client who may hang up, or -1 */
    double deadline_ms;              /* by engram_now_ms(), or 0 */
} engram_patron;

engram_status engram_patron_poll(const engram_patron *patron, engram_error *err);

/* All of it is borrowed until the relay is closed. */
typedef struct {
    const char *method, *url;
    const char *headers; /* lines of "Name: value\n" */
    const void *body;
    size_t size;
    engram_patron patron;
} engram_request;

typedef struct engram_relay engram_relay;

/* Sends a request, and waits for the reply's headers. Close *out, even on failure. */
engram_status engram_relay_start(const engram_request *request, engram_relay **out,
                                 engram_error *err);

/* Closing before the end tells the server that the rest is not wanted. Accepts NULL. */
void engram_relay_close(engram_relay *relay);

unsigned engram_relay_code(const engram_relay *relay);

/* The body's length, or -1 if the server does not say. */
int64_t engram_relay_length(const engram_relay *relay);

/* In the same form as a request's, and borrowed. */
const char *engram_relay_headers(const engram_relay *relay);

/* Waits for some of the body, and takes up to `capacity` bytes. *n is 0 only at its end. */
engram_status engram_relay_read(engram_relay *relay, void *bytes, size_t capacity, size_t *n,
                                engram_error *err);

/* Appends the rest of the body, or fails with ENGRAM_ERR_LIMIT past `limit` bytes. */
engram_status engram_relay_read_all(engram_relay *relay, size_t limit, engram_buffer *out,
                                    engram_error *err);

#endif
