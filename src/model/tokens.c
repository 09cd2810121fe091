/* Text to tokens and back. */
#include "model/internal.h"

#include "base/utf8.h"
#include "model/vocabulary.h"

#include <string.h>

/* llama.cpp's regular expressions recurse once per character, so long text goes in slices. */
enum { MAX_SLICE = 4096 };

/* A character that the vocabulary cannot spell is read as a space. Should the rest still fail, as
 * when a character is known only after a space, it is spelt one character at a time. */
void engram_tokenise(const engram_model *model, const char *text, size_t n, bool markup,
                     engram_buffer *tokens)
{
    if (engram_vocabulary_spell(model->vocab, text, n, markup, tokens)) return;
    engram_buffer rest = {0}, singly = {0};
    for (size_t at = 0, end = 0; at < n; at = end) {
        for (end++; end < n && engram_utf8_whole(text + at, end - at) == 0;) end++;
        if (engram_vocabulary_spell(model->vocab, text + at, end - at, false, &singly))
            engram_buffer_put(&rest, text + at, end - at);
        else
            engram_buffer_puts(&rest, " ");
    }
    if (!engram_vocabulary_spell(model->vocab, engram_buffer_text(&rest), rest.size, markup,
                                 tokens))
        engram_buffer_put(tokens, singly.data, singly.size);
    tokens->failed |= rest.failed || singly.failed;
    engram_buffer_free(&rest);
    engram_buffer_free(&singly);
}

/* llama.cpp recognises "user-defined" tokens even in plain text, and templates use some of them as
 * markup: Qwen's </think> and <tool_call>, for two. */
static bool is_markup(const engram_model *model, engram_token token)
{
    if (!(llama_vocab_get_attr(model->vocab, token) & LLAMA_TOKEN_ATTR_USER_DEFINED)) return false;
    const char *name = llama_vocab_get_text(model->vocab, token);
    return (name[0] == '<' || name[0] == '[') && name[1] != '\0' && model->template &&
           strstr(model->template, name);
}

static void tokenise_slice(const engram_model *model, const char *text, size_t n,
                           engram_buffer *tokens)
{
    engram_buffer found = {0};
    engram_tokenise(model, text, n, false, &found);
    for (size_t i = 0; i < engram_n_tokens(&found); i++) {
        engram_token token = ((const engram_token *)found.data)[i];
        if (is_markup(model, token)) {
            const char *name = llama_vocab_get_text(model->vocab, token);
            engram_tokenise(model, name, 1, false, tokens);
            engram_tokenise(model, name + 1, strlen(name + 1), false, tokens);
        } else {
            engram_buffer_put(tokens, &token, sizeof token);
        }
    }
    tokens->failed |= found.failed;
    engram_buffer_free(&found);
}

/* Ends a slice where the tokenizer would end a word anyway, if there is such a place. */
static size_t slice_length(const char *text, size_t n)
{
    if (n <= MAX_SLICE) return n;
    for (size_t end = MAX_SLICE; end > MAX_SLICE / 2; end--)
        if (text[end] == ' ' && (unsigned char)text[end - 1] > ' ') return end;
    return engram_utf8_whole(text, MAX_SLICE);
}

void engram_model_tokenise(const engram_model *model, const char *text, size_t n, size_t limit,
                           engram_buffer *tokens)
{
    for (size_t done = 0; done < n && engram_n_tokens(tokens) <= limit;) {
        size_t length = slice_length(text + done, n - done);
        tokenise_slice(model, text + done, length, tokens);
        done += length;
    }
}

void engram_model_spell(const engram_model *model, engram_token token, engram_buffer *text)
{
    int32_t length = -llama_token_to_piece(model->vocab, token, NULL, 0, 0, false);
    char *room = length > 0 ? engram_buffer_extend(text, (size_t)length) : NULL;
    if (room) llama_token_to_piece(model->vocab, token, room, length, 0, false);
}

bool engram_model_is_end(const engram_model *model, engram_token token)
{
    return llama_vocab_is_eog(model->vocab, token);
}
