#include "memory/prompt.h"

#include "base/utf8.h"

#include <string.h>

enum { MAX_TITLE = 256 };

engram_status engram_prompt_frame(const engram_model *model, bool think, const char *question,
                                  engram_buffer *opening, engram_buffer *closing, engram_error *err)
{
    engram_buffer end = {0}, text = {0};
    engram_status st = engram_model_frame(model, think, opening, &end, err);
    engram_model_tokenise(model, ENGRAM_NOTES, strlen(ENGRAM_NOTES), SIZE_MAX, opening);
    if (closing) {
        /* Every word here is evaluated for each question, and an instruction gains little. */
        engram_buffer_printf(&text, ENGRAM_QUESTION "%s", question);
        engram_model_tokenise(model, text.data, text.size, engram_model_max_tokens(model), closing);
        engram_buffer_put(closing, end.data, end.size);
    }
    if (st == ENGRAM_OK && (opening->failed || text.failed || (closing && closing->failed)))
        st = engram_fail_nomem(err);
    engram_buffer_free(&end);
    engram_buffer_free(&text);
    return st;
}

void engram_prompt_passage(const char *title, const char *text, size_t size, engram_buffer *out)
{
    while (size > 0 && strchr(" \t\n", text[size - 1])) size--;
    for (; size > 0 && *text == '\n'; size--) text++;

    engram_buffer_truncate(out, 0);
    if (*title != '\0') {
        engram_buffer_put(out, title, engram_utf8_whole(title, strnlen(title, MAX_TITLE)));
        engram_buffer_puts(out, "\n");
    }
    engram_buffer_put(out, text, size);
    engram_buffer_puts(out, "\n\n");
}

engram_status engram_prompt_tokens_n(const engram_model *model, const char *title, const char *text,
                                     size_t size, size_t limit, engram_buffer *tokens,
                                     engram_error *err)
{
    engram_buffer shown = {0};
    engram_prompt_passage(title, text, size, &shown);
    engram_model_tokenise(model, shown.data, shown.size, limit, tokens);
    tokens->failed |= shown.failed;
    engram_buffer_free(&shown);
    return engram_buffer_status(tokens, err);
}
