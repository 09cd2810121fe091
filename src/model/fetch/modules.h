/* What sentence-transformers puts around BERT to make an embedder of it. */
#ifndef ENGRAM_MODEL_FETCH_MODULES_H
#define ENGRAM_MODEL_FETCH_MODULES_H

#include "model/fetch/config.h"

#include <gguf.h>

/* Checks modules.json, which is NULL if the model has none. Sets *path to that of the pooling's
 * settings within the repository; release it with free(). */
engram_status engram_modules_find_pooling(const json_t *modules, char **path, engram_error *err);

typedef struct {
    const json_t *pooling;
    const json_t *encoder;   /* sentence_bert_config.json, or NULL */
    const json_t *whole;     /* config_sentence_transformers.json, or NULL */
    const json_t *tokenizer; /* tokenizer_config.json */
} engram_modules_source;

/* Writes the pooling, and shortens the context to the longest text that the embedder reads. Call it
 * after the tokenizer is described, since it may override the casing. */
engram_status engram_modules_describe(const engram_modules_source *source, engram_config *config,
                                      struct gguf_context *gguf, engram_error *err);

#endif
