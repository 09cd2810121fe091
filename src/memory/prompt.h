/* What the model is shown. A prompt is an opening, some passages, and a closing:
 *
 *     <the template's start> Notes:   passage   passage   Question: ... <the template's end>
 *
 * Each part is tokenised by itself, so a passage has the same tokens in every prompt. */
#ifndef ENGRAM_MEMORY_PROMPT_H
#define ENGRAM_MEMORY_PROMPT_H

#include "model/model.h"

#include <string.h>

#define ENGRAM_NOTES "Notes:\n\n"
#define ENGRAM_QUESTION "Question: "

/* Appends the tokens of the opening, and unless it is NULL, of the closing. A change to the opening
 * makes every store's passages unread. */
engram_status engram_prompt_frame(const engram_model *model, bool think, const char *question,
                                  engram_buffer *opening, engram_buffer *closing,
                                  engram_error *err);

/* Replaces `out` with a passage as the model reads it. The digest of this names its readings, so it
 * is part of the store's format. */
void engram_prompt_passage(const char *title, const char *text, size_t size, engram_buffer *out);

/* Appends its tokens, stopping soon after `tokens` holds more than `limit`. */
engram_status engram_prompt_tokens_n(const engram_model *model, const char *title, const char *text,
                                     size_t size, size_t limit, engram_buffer *tokens,
                                     engram_error *err);

static inline engram_status engram_prompt_tokens(const engram_model *model, const char *title,
                                                 const char *text, size_t limit,
                                                 engram_buffer *tokens, engram_error *err)
{
    return engram_prompt_tokens_n(model, title, text, strlen(text), limit, tokens, err);
}

#endif
