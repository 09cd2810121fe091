/* A message on its way to a reply. say.c leads it through the steps below. */
#ifndef ENGRAM_MEMORY_SAY_H
#define ENGRAM_MEMORY_SAY_H

#include "memory/conversation.h"

typedef struct {
    engram_conversation *conversation;
    engram_ask_options options;
    engram_search_options search;
    engram_result *result; /* its hits are the recalled blocks, in the prompt's order */

    engram_spoken spoken;
    engram_buffer closing;  /* tokens: the message, and the template's end */
    size_t n_taken;         /* the tokens that those and the reply need */
    size_t n_hot;           /* turns */
    engram_digest *digests; /* of the blocks, whose entries borrow them */
    engram_held_list blocks;
} engram_utterance;

/* 1. Checks the message, and loads the model and the window. Free it, even on failure. */
engram_status engram_utterance_start(engram_utterance *u, const char *message,
                                     const engram_ask_options *options, engram_error *err);
void engram_utterance_free(engram_utterance *u);

/* 2. recollect.c: shares the window out between hot turns and recalled blocks. */
engram_status engram_recollect(engram_utterance *u, engram_error *err);

/* The most turns that it will make hot for a message of the usual length. */
size_t engram_most_hot(const engram_window *w, size_t max_tokens);

/* 3. stage.c: replaces a context's contents with all that comes before the message. */
engram_status engram_stage_turn(engram_utterance *u, engram_context *context, engram_error *err);

/* Which context that should be. Flash attention is the quicker way to evaluate blocks. */
static inline engram_purpose engram_utterance_purpose(const engram_utterance *u)
{
    return u->options.reread && u->conversation->window.splices ? ENGRAM_FOR_PREFILL
                                                                : ENGRAM_FOR_ANSWERING;
}

/* The tokens that a window keeps free for a reply of up to max_tokens, and the markup after it. */
size_t engram_reply_room(const engram_window *w, size_t max_tokens);

#endif
