/* A reply as server-sent events.
 *
 * The library pulls a reply's bytes, and an operation pushes them, so the work gets a thread of its
 * own. No header is sent before the first event: work that fails at once still has its status. */
#ifndef ENGRAM_HTTP_STREAM_H
#define ENGRAM_HTTP_STREAM_H

#include "http/exchange.h"

/* Has `work` make the exchange's events, or if it sends none, its reply. As engram_send_reply(). */
bool engram_stream_reply(engram_exchange *x, void (*work)(engram_exchange *x));

/* For `work`. `name` may be NULL, and `data` has no line break. */
void engram_stream_send(engram_exchange *x, const char *name, const engram_buffer *data);

/* The same, and takes over the value. */
void engram_stream_send_json(engram_exchange *x, const char *name, json_t *value);

bool engram_stream_has_begun(const engram_exchange *x);

/* Waits for any work to end. */
void engram_stream_end(engram_exchange *x);

#endif
