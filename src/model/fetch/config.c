#include "model/fetch/config.h"

enum { MAX_LAYERS = 512 /* llama.cpp's limit */ };

void engram_config_read_counts(engram_fields *f, engram_config *out)
{
    out->n_vocab = engram_fields_count(f, "vocab_size", ENGRAM_REQUIRED, ENGRAM_MAX_WIDTH);
    out->n_context =
        engram_fields_count(f, "max_position_embeddings", ENGRAM_REQUIRED, ENGRAM_MAX_CONTEXT);
    out->n_layers = engram_fields_count(f, "num_hidden_layers", ENGRAM_REQUIRED, MAX_LAYERS);
    out->n_embd = engram_fields_count(f, "hidden_size", ENGRAM_REQUIRED, ENGRAM_MAX_WIDTH);
    out->n_ff = engram_fields_count(f, "intermediate_size", ENGRAM_REQUIRED, ENGRAM_MAX_WIDTH);
    out->n_heads = engram_fields_count(f, "num_attention_heads", ENGRAM_REQUIRED, ENGRAM_MAX_HEADS);
}
