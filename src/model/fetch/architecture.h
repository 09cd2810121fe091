/* What differs between the kinds of model that convert. */
#ifndef ENGRAM_MODEL_FETCH_ARCHITECTURE_H
#define ENGRAM_MODEL_FETCH_ARCHITECTURE_H

#include "model/fetch/config.h"
#include "model/fetch/plan.h"
#include "model/fetch/tokenizer.h"

typedef struct {
    const char *name;  /* in both Transformers and llama.cpp */
    const char *class; /* in Transformers */
    bool embeds;       /* it needs the files of sentence-transformers too */

    /* Refuses any setting that would make llama.cpp compute something else than Transformers. */
    engram_status (*parse)(const json_t *json, engram_config *out, engram_error *err);
    void (*describe)(const engram_config *config, struct gguf_context *gguf);
    engram_status (*describe_tokenizer)(const engram_tokenizer_source *source,
                                        struct gguf_context *gguf, engram_error *err);
    engram_tensor_layout layout;
} engram_architecture;

extern const engram_architecture engram_architecture_llama, engram_architecture_bert;

#endif
