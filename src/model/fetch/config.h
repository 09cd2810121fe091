/* The shape of a model, from the config.json that Transformers writes. */
#ifndef ENGRAM_MODEL_FETCH_CONFIG_H
#define ENGRAM_MODEL_FETCH_CONFIG_H

#include "kv/geometry.h"
#include "model/fetch/fields.h"

enum { ENGRAM_MAX_HEADS = 1024, ENGRAM_MAX_WIDTH = 1 << 20, ENGRAM_MAX_CONTEXT = 1 << 30 };

/* Each count that applies is positive, and small enough that no tensor's size can overflow. */
typedef struct {
    uint32_t n_vocab, n_context, n_layers, n_embd, n_ff, n_heads, head_dim;
    float norm_epsilon;

    /* Llama's */
    uint32_t n_kv_heads;
    float rope_base;
    bool tied; /* the embeddings serve as the output layer too */
    bool has_rope_factors;
    float rope_factors[ENGRAM_MAX_HEAD_DIM / 2]; /* what each RoPE frequency is divided by */

    /* BERT's */
    uint32_t n_positions; /* that have an embedding; at least n_context */
    uint32_t n_token_types;
} engram_config;

/* Reads the counts from n_vocab to n_heads, which every architecture names alike. */
void engram_config_read_counts(engram_fields *f, engram_config *out);

#endif
