/* A Transformers tokenizer as GGUF metadata. */
#ifndef ENGRAM_MODEL_FETCH_TOKENIZER_H
#define ENGRAM_MODEL_FETCH_TOKENIZER_H

#include "base/error.h"

#include <gguf.h>
#include <jansson.h>

typedef struct {
    const json_t *tokenizer; /* tokenizer.json */
    const json_t *settings;  /* tokenizer_config.json */
    const json_t *config;    /* config.json, for special tokens that the settings leave out */
    uint32_t n_vocab;
} engram_tokenizer_source;

/* Writes a byte-level BPE vocabulary, the special tokens and the chat template. */
engram_status engram_tokenizer_describe(const engram_tokenizer_source *source,
                                        struct gguf_context *gguf, engram_error *err);

/* Writes a WordPiece vocabulary, the special tokens and the casing. */
engram_status engram_wordpiece_describe(const engram_tokenizer_source *source,
                                        struct gguf_context *gguf, engram_error *err);

#endif
