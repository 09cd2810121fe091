/* The shape of a Llama model, from the config.json that Transformers writes. */
#ifndef ENGRAM_MODEL_FETCH_CONFIG_H
#define ENGRAM_MODEL_FETCH_CONFIG_H

#include "base/error.h"

#include <gguf.h>
#include <jansson.h>

enum { ENGRAM_MAX_HEAD_DIM = 1024 };

/* Every count is positive, and small enough that no tensor's size can overflow. */
typedef struct {
    uint32_t n_vocab, n_context, n_layers, n_embd, n_ff, n_heads, n_kv_heads, head_dim;
    float norm_epsilon, rope_base;
    bool tied; /* the embeddings serve as the output layer too */
    bool has_rope_factors;
    float rope_factors[ENGRAM_MAX_HEAD_DIM / 2]; /* what each RoPE frequency is divided by */
} engram_llama_config;

/* Refuses any setting that would make llama.cpp compute something else than Transformers does. */
engram_status engram_llama_config_parse(const json_t *json, engram_llama_config *out,
                                        engram_error *err);

void engram_llama_config_describe(const engram_llama_config *config, struct gguf_context *gguf);

#endif
