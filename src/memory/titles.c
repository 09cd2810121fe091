#include "memory/titles.h"

#include "base/number.h"

#include <stdlib.h>

/* How many of a passage's first tokens are its title's line, short of all of them. */
static engram_status count_title(const engram_model *model, const char *title, engram_run passage,
                                 size_t *n, engram_error *err)
{
    char *line = engram_format("%s\n", title);
    if (!line) return engram_fail_nomem(err);
    engram_buffer tokens = {0};
    engram_model_tokenise(model, line, strlen(line), passage.n_tokens, &tokens);
    engram_run own = engram_run_of(&tokens);
    size_t most = engram_min(own.n_tokens, passage.n_tokens - 1);
    for (*n = 0; *n < most && own.tokens[*n] == passage.tokens[*n];) ++*n;

    engram_status st = engram_buffer_status(&tokens, err);
    engram_buffer_free(&tokens);
    free(line);
    return st;
}

engram_status engram_hide_repeated_titles(const engram_question *q, engram_context *context,
                                          engram_error *err)
{
    const size_t *lengths = q->lengths.data;
    size_t n = q->result->n_hits, first = q->n_opening;
    engram_status st = ENGRAM_OK;
    for (size_t i = 1; st == ENGRAM_OK && i < n; i++) {
        first += lengths[i - 1];
        const char *title = q->result->hits[n - 1 - i]->title; /* the best hit is last */
        if (*title == '\0' || strcmp(title, q->result->hits[n - i]->title) != 0) continue;
        engram_run passage = {(const engram_token *)q->prompt.data + first, lengths[i]};
        size_t n_hidden = 0;
        st = count_title(q->memory->engine.model, title, passage, &n_hidden, err);
        engram_context_hide(context, first, n_hidden);
    }
    return st;
}
