/* The user's own OpenAI-compatible server, which answers from the text of what Engram has found. */
#ifndef ENGRAM_MEMORY_UPSTREAM_H
#define ENGRAM_MEMORY_UPSTREAM_H

#include "base/buffer.h"
#include "base/observer.h"
#include "model/generate.h"

#include <jansson.h>

/* Start from {0}, which is no server. */
typedef struct {
    engram_buffer base;  /* of its routes, such as http://localhost:8080/v1 */
    engram_buffer model; /* empty until it is known */
    engram_buffer headers;
} engram_upstream;

engram_status engram_upstream_init(engram_upstream *upstream, const engram_options *options,
                                   engram_error *err);
void engram_upstream_free(engram_upstream *upstream);

/* Has the server reply to an array of messages, and streams the text to the observer. A max_tokens
 * of 0 leaves the length to the server. `reply` starts from {0}; free its text, even on failure.
 * *n_prompt is the server's count of the prompt's tokens, or 0. */
engram_status engram_upstream_complete(engram_upstream *upstream, json_t *messages,
                                       const engram_sampling *sampling,
                                       const engram_observer *observer, engram_reply *reply,
                                       uint32_t *n_prompt, engram_error *err);

#endif
