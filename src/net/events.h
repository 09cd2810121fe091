/* Reading a stream of server-sent events, in pieces of any size. */
#ifndef ENGRAM_NET_EVENTS_H
#define ENGRAM_NET_EVENTS_H

#include "base/buffer.h"
#include "net/relay.h"

#define ENGRAM_EVENT_STREAM "text/event-stream"

/* Borrows the event. `name` is "" if it has none. A status other than ENGRAM_OK stops the reading.
 */
typedef engram_status engram_sse_fn(const char *name, const engram_buffer *data, void *user,
                                    engram_error *err);

/* Start from {visit, user, limit}. */
typedef struct {
    engram_sse_fn *visit;
    void *user;
    size_t limit; /* of an event, in bytes */
    engram_buffer line, name, data;
    bool has_data, after_return;
} engram_sse;

engram_status engram_sse_feed(engram_sse *sse, const char *bytes, size_t n, engram_error *err);

/* Feeds it the rest of a reply. */
engram_status engram_sse_drain(engram_sse *sse, engram_relay *relay, engram_error *err);

void engram_sse_free(engram_sse *sse);

/* Whether a reply says that it is such a stream. */
bool engram_relay_is_sse(const engram_relay *relay);

#endif
