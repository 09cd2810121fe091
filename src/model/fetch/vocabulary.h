/* The tokens and merges of a byte-level BPE tokenizer, from tokenizer.json to GGUF metadata. */
#ifndef ENGRAM_MODEL_FETCH_VOCABULARY_H
#define ENGRAM_MODEL_FETCH_VOCABULARY_H

#include "base/error.h"

#include <gguf.h>
#include <jansson.h>

/* Writes exactly n_vocab distinct tokens, one for each row of the embeddings, and the merges. */
engram_status engram_vocabulary_describe(const json_t *tokenizer, uint32_t n_vocab,
                                         struct gguf_context *gguf, engram_error *err);

/* The id of a token that engram_vocabulary_describe() wrote, or -1. */
int64_t engram_vocabulary_find(const struct gguf_context *gguf, const char *token);

#endif
