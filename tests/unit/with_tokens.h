/* For tests that look at a prompt's tokens. */
#ifndef ENGRAM_TESTS_WITH_TOKENS_H
#define ENGRAM_TESTS_WITH_TOKENS_H

#include "with_model.h"

#include "model/internal.h"

/* With special tokens spelt out. */
static inline void spell_all(const engram_model *model, const engram_buffer *tokens,
                             engram_buffer *text)
{
    engram_buffer_truncate(text, 0);
    for (size_t i = 0; i < engram_n_tokens(tokens); i++) {
        char piece[256];
        int32_t n = llama_token_to_piece(model->vocab, ((engram_token *)tokens->data)[i], piece,
                                         sizeof piece, 0, true);
        require(n >= 0);
        engram_buffer_put(text, piece, (size_t)n);
    }
}

static inline size_t count_special(const engram_model *model, const engram_buffer *tokens)
{
    size_t n = 0;
    for (size_t i = 0; i < engram_n_tokens(tokens); i++)
        n += (llama_vocab_get_attr(model->vocab, ((engram_token *)tokens->data)[i]) &
              (LLAMA_TOKEN_ATTR_CONTROL | LLAMA_TOKEN_ATTR_USER_DEFINED)) != 0;
    return n;
}

#endif
