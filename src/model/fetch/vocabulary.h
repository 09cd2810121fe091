/* The tokens and merges of a tokenizer, from tokenizer.json to GGUF metadata. */
#ifndef ENGRAM_MODEL_FETCH_VOCABULARY_H
#define ENGRAM_MODEL_FETCH_VOCABULARY_H

#include "base/error.h"

#include <gguf.h>
#include <jansson.h>

/* Both write exactly n_vocab distinct tokens, one for each row of the embeddings. */
engram_status engram_vocabulary_describe_bpe(const json_t *tokenizer, uint32_t n_vocab,
                                             struct gguf_context *gguf, engram_error *err);
engram_status engram_vocabulary_describe_wordpiece(const json_t *tokenizer, uint32_t n_vocab,
                                                   struct gguf_context *gguf, engram_error *err);

/* The id of a token that one of them wrote; -1 if there is none, or `text` is not a string. */
int64_t engram_vocabulary_find(const struct gguf_context *gguf, const json_t *text);

#endif
