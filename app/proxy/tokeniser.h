/* Tokenising a text that starts as a recent one did, without having the server go over all of it.
 *
 * A tokeniser looks only a little way back. So both texts are tokenised from a place shortly before
 * they part, and once that falls into step with the recent text's tokens, those serve up to there.
 * If it does not, the whole text is sent. */
#ifndef ENGRAM_PROXY_TOKENISER_H
#define ENGRAM_PROXY_TOKENISER_H

#include "proxy/upstream.h"

#include <pthread.h>

enum { ENGRAM_N_RECENT_TEXTS = 16 };

typedef struct {
    engram_buffer text, tokens;
    uint64_t used;
} engram_recent_text;

/* For one model. Any thread may use it. */
typedef struct {
    pthread_mutex_t lock;
    engram_recent_text recent[ENGRAM_N_RECENT_TEXTS];
    uint64_t clock;
} engram_tokeniser;

void engram_tokeniser_init(engram_tokeniser *tokeniser);
void engram_tokeniser_free(engram_tokeniser *tokeniser);

/* Fills `tokens`, which is empty, with those of a completion's `prompt`. */
engram_status engram_tokeniser_run(engram_tokeniser *tokeniser, const engram_proxy_upstream *up,
                                   json_t *prompt, engram_buffer *tokens, engram_error *err);

/* The length of the longest start that two runs share. */
size_t engram_run_common(engram_run a, engram_run b);

#endif
