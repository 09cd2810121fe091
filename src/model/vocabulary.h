/* llama_tokenize() lets C++ exceptions out, which would end the process. Hence vocabulary.cpp. */
#ifndef ENGRAM_MODEL_VOCABULARY_H
#define ENGRAM_MODEL_VOCABULARY_H

#include <llama.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "base/buffer.h"

/* Appends the tokens of a text, with no frame. Returns false, and appends none, if the vocabulary
 * cannot spell it: one of SentencePiece's may have no tokens for bytes. */
bool engram_vocabulary_spell(const struct llama_vocab *vocab, const char *text, size_t n,
                             bool markup, engram_buffer *tokens);

#ifdef __cplusplus
}
#endif

#endif
