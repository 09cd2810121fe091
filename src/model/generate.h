/* Writing a reply, token by token. */
#ifndef ENGRAM_MODEL_GENERATE_H
#define ENGRAM_MODEL_GENERATE_H

#include "model/context.h"

typedef struct {
    size_t max_tokens; /* at least 1; the context has room for them */
    float temperature;
    uint32_t seed; /* 0 for a random one */
} engram_sampling;

typedef struct {
    engram_buffer text; /* valid UTF-8, with no white space at its start */
    size_t n_tokens;
    bool truncated;
    engram_token last;     /* if truncated; it has not been evaluated */
    double first_token_at; /* by engram_now_ms() */
} engram_reply;

/* Continues from the context's logits, and streams the text to its observer. `reply` starts from
 * {0}; free its text, even on failure. */
engram_status engram_generate(engram_context *context, const engram_sampling *sampling,
                              engram_reply *reply, engram_error *err);

#endif
