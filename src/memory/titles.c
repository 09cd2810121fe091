#include "memory/titles.h"

#include "base/number.h"

#include <stdlib.h>
#include <string.h>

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

engram_status engram_hide_repeated_title(const engram_model *model, const engram_hit *before,
                                         const engram_hit *hit, engram_run passage, size_t first,
                                         engram_context *context, engram_error *err)
{
    if (*hit->title == '\0' || strcmp(hit->title, before->title) != 0) return ENGRAM_OK;
    size_t n = 0;
    engram_status st = count_title(model, hit->title, passage, &n, err);
    engram_context_hide(context, first, n);
    return st;
}
