#include "proxy/tokeniser.h"

#include "base/number.h"
#include "base/utf8.h"

enum {
    RUN_UP = 256,      /* bytes before the texts part */
    IN_STEP = 16,      /* tokens that must agree */
    SHORT_TEXT = 1024, /* bytes that are quicker to send than to spare */
    DIVIDER = -1
};

size_t engram_run_common(engram_run a, engram_run b)
{
    size_t n = 0, most = engram_min(a.n_tokens, b.n_tokens);
    while (n < most && a.tokens[n] == b.tokens[n]) n++;
    return n;
}

static size_t count_common_end(engram_run a, engram_run b)
{
    size_t n = 0, most = engram_min(a.n_tokens, b.n_tokens);
    while (n < most && a.tokens[a.n_tokens - 1 - n] == b.tokens[b.n_tokens - 1 - n]) n++;
    return n;
}

static void free_recent(engram_recent_text *recent)
{
    engram_buffer_free(&recent->text);
    engram_buffer_free(&recent->tokens);
}

void engram_tokeniser_init(engram_tokeniser *tokeniser)
{
    *tokeniser = (engram_tokeniser){.clock = 0};
    pthread_mutex_init(&tokeniser->lock, NULL);
}

void engram_tokeniser_free(engram_tokeniser *tokeniser)
{
    for (size_t i = 0; i < ENGRAM_N_RECENT_TEXTS; i++) free_recent(&tokeniser->recent[i]);
    pthread_mutex_destroy(&tokeniser->lock);
}

/* The recent text that shares most with this one. Call it with the lock. */
static engram_recent_text *nearest(engram_tokeniser *tokeniser, const char *text, size_t size,
                                   size_t *n_common)
{
    enum { STRIDE = 64 };
    engram_recent_text *best = tokeniser->recent;
    *n_common = 0;
    for (engram_recent_text *r = best; r < tokeniser->recent + ENGRAM_N_RECENT_TEXTS; r++) {
        size_t n = 0, most = engram_min(size, r->text.size);
        while (n + STRIDE <= most && memcmp(text + n, (char *)r->text.data + n, STRIDE) == 0)
            n += STRIDE;
        if (n <= *n_common) continue;
        *n_common = n;
        best = r;
    }
    return best;
}

/* Copies the end of the nearest text, from *cut, and all its tokens; if that would spare any work.
 */
static void recall(engram_tokeniser *tokeniser, const char *text, size_t size, size_t *cut,
                   engram_recent_text *out)
{
    pthread_mutex_lock(&tokeniser->lock);
    engram_recent_text *r = nearest(tokeniser, text, size, cut);
    *cut = engram_utf8_whole(text, *cut - engram_min(*cut, RUN_UP));
    if (*cut > SHORT_TEXT && r->text.size - *cut < *cut) {
        engram_buffer_put(&out->text, (char *)r->text.data + *cut, r->text.size - *cut);
        engram_buffer_put(&out->tokens, r->tokens.data, r->tokens.size);
    }
    pthread_mutex_unlock(&tokeniser->lock);
}

/* A text takes the place of the one that it continues, or else of the oldest. */
static void remember(engram_tokeniser *tokeniser, const char *text, size_t size,
                     const engram_buffer *tokens)
{
    size_t n_common = 0;
    pthread_mutex_lock(&tokeniser->lock);
    engram_recent_text *r = nearest(tokeniser, text, size, &n_common);
    bool is_new = n_common == 0 || n_common + RUN_UP < r->text.size;
    if (n_common + RUN_UP / 2 < size) {
        for (size_t i = 0; is_new && i < ENGRAM_N_RECENT_TEXTS; i++)
            if (tokeniser->recent[i].used < r->used) r = &tokeniser->recent[i];
        free_recent(r);
        engram_buffer_put(&r->text, text, size);
        engram_buffer_put(&r->tokens, tokens->data, tokens->size);
        if (r->text.failed || r->tokens.failed) free_recent(r);
    }
    r->used = ++tokeniser->clock;
    pthread_mutex_unlock(&tokeniser->lock);
}

/* Moves `rest` past the divider. */
static engram_run take_until_divider(engram_run *rest)
{
    engram_run taken = {rest->tokens, 0};
    while (rest->n_tokens > 0) {
        rest->n_tokens--;
        if (*rest->tokens++ == DIVIDER) break;
        taken.n_tokens++;
    }
    return taken;
}

/* Leaves `tokens` empty unless the ends fall into step. */
static engram_status graft(const engram_proxy_upstream *up, const engram_recent_text *old,
                           const char *end, size_t size, engram_buffer *tokens, engram_error *err)
{
    /* The server tokenises each string of a list apart, and passes a number through. */
    engram_buffer ends = {0};
    json_t *list =
        json_pack("[i s% i s%]", DIVIDER, old->text.data, old->text.size, DIVIDER, end, size);
    engram_status st = engram_upstream_tokenise(up, list, &ends, err);
    json_decref(list);
    engram_run whole = engram_run_of(&old->tokens), is = engram_run_of(&ends);
    take_until_divider(&is);
    engram_run was = take_until_divider(&is);

    size_t n_in_step = count_common_end(whole, was), n_astray = was.n_tokens - n_in_step;
    if (st == ENGRAM_OK && engram_run_common(was, is) >= n_astray + IN_STEP) {
        engram_buffer_put(tokens, whole.tokens,
                          (whole.n_tokens - n_in_step) * sizeof(engram_token));
        engram_buffer_put(tokens, is.tokens + n_astray,
                          (is.n_tokens - n_astray) * sizeof(engram_token));
        st = engram_buffer_status(tokens, err);
    }
    engram_buffer_free(&ends);
    return st;
}

engram_status engram_tokeniser_run(engram_tokeniser *tokeniser, const engram_proxy_upstream *up,
                                   json_t *prompt, engram_buffer *tokens, engram_error *err)
{
    const char *text = json_string_value(prompt);
    size_t size = json_string_length(prompt), cut = 0;
    if (size <= SHORT_TEXT) return engram_upstream_tokenise(up, prompt, tokens, err);

    engram_recent_text old = {0};
    recall(tokeniser, text, size, &cut, &old);
    engram_status st = ENGRAM_OK;
    if (old.text.size > 0) st = graft(up, &old, text + cut, size - cut, tokens, err);
    if (st == ENGRAM_OK && tokens->size == 0)
        st = engram_upstream_tokenise(up, prompt, tokens, err);
    if (st == ENGRAM_OK) remember(tokeniser, text, size, tokens);
    free_recent(&old);
    return st;
}
