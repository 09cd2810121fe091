/* From an utterance's hot turns and recalled blocks to a context that holds them. */
#include "memory/say.h"

#include "memory/batch.h"
#include "memory/prompt.h"
#include "memory/result.h"
#include "memory/titles.h"

#include <stdlib.h>

/* The blocks' tokens, one after another. */
typedef struct {
    engram_buffer tokens;
    engram_run *runs;
} script;

static engram_status write_script(engram_utterance *u, script *s, engram_error *err)
{
    const engram_result *result = u->result;
    s->runs = calloc(result->n_hits + 1, sizeof *s->runs);
    u->digests = calloc(result->n_hits + 1, sizeof *u->digests);
    if (!s->runs || !u->digests) return engram_fail_nomem(err);
    for (size_t i = 0; i < result->n_hits; i++) {
        const engram_hit *hit = result->hits[i];
        size_t before = engram_n_tokens(&s->tokens);
        engram_status st = engram_prompt_tokens(u->conversation->memory->engine.model, hit->title,
                                                hit->text, SIZE_MAX, &s->tokens, err);
        if (st != ENGRAM_OK) return st;
        s->runs[i].n_tokens = engram_n_tokens(&s->tokens) - before;
        u->digests[i] = *engram_hit_digest(hit);
    }
    const engram_token *next = s->tokens.data;
    for (size_t i = 0; i < result->n_hits; next += s->runs[i++].n_tokens) s->runs[i].tokens = next;
    return ENGRAM_OK;
}

static engram_status hide_repeats(const engram_utterance *u, const script *s,
                                  engram_context *context, engram_error *err)
{
    size_t first = engram_context_position(context) - engram_n_tokens(&s->tokens);
    const engram_hit *const *hits = u->result->hits;
    engram_status st = ENGRAM_OK;
    for (size_t i = 1; st == ENGRAM_OK && i < u->result->n_hits; i++) {
        first += s->runs[i - 1].n_tokens;
        st = engram_hide_repeated_title(u->conversation->memory->engine.model, hits[i - 1], hits[i],
                                        s->runs[i], first, context, err);
    }
    return st;
}

engram_status engram_stage_turn(engram_utterance *u, engram_context *context, engram_error *err)
{
    engram_window *w = &u->conversation->window;
    engram_result *result = u->result;
    bool splices = w->splices && !u->options.reread;
    script s = {0};
    engram_status st = write_script(u, &s, err);
    if (st == ENGRAM_OK && splices)
        st = engram_obtain_passages(w->engine, u->digests, s.runs, result->n_hits, &u->blocks, err);
    if (st == ENGRAM_OK) st = engram_window_restore(w, u->n_hot, &u->blocks, context, result, err);

    result->n_recalled = (uint32_t)engram_n_tokens(&s.tokens);
    if (st == ENGRAM_OK && splices) {
        st = hide_repeats(u, &s, context, err);
        engram_count_held(result, &u->blocks, false);
    } else if (st == ENGRAM_OK) {
        st = engram_context_extend(context, engram_run_of(&s.tokens), false, err);
        result->n_evaluated += result->n_recalled;
    }
    engram_buffer_free(&s.tokens);
    free(s.runs);
    return st;
}
