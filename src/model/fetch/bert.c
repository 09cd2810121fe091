/* BERT as a sentence embedder: its settings and its tensors. */
#include "model/fetch/architecture.h"

#include <string.h>

/* llama.cpp has GELU by tanh, which is within 0.0005 of the exact one. */
static bool is_gelu(const char *name)
{
    return strcmp(name, "gelu") == 0 || strcmp(name, "gelu_new") == 0 ||
           strcmp(name, "gelu_pytorch_tanh") == 0;
}

/* The key of a setting that departs from plain BERT, or NULL. */
static const char *find_variation(const json_t *json)
{
    static const char *const switches[] = {"is_decoder", "add_cross_attention", "auto_map",
                                           "quantization_config"};
    const char *positions = engram_setting_text(json, "position_embedding_type", "absolute");
    if (strcmp(positions, "absolute") != 0) return "position_embedding_type";
    if (!is_gelu(engram_setting_text(json, "hidden_act", "gelu"))) return "hidden_act";
    return engram_setting_find(json, switches, ENGRAM_COUNT(switches));
}

/* The defaults are those of Transformers. */
static engram_status parse(const json_t *json, engram_config *c, engram_error *err)
{
    const char *variation = find_variation(json);
    if (variation)
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                           "cannot convert a BERT model that sets %s in config.json", variation);

    engram_fields f = {.object = json};
    engram_config_read_counts(&f, c);
    c->n_positions = c->n_context;
    c->n_token_types = engram_fields_count(&f, "type_vocab_size", 2, ENGRAM_MAX_WIDTH);
    c->norm_epsilon = engram_fields_positive(&f, "layer_norm_eps", 1e-12F);
    c->head_dim = c->n_embd / c->n_heads;
    if (!f.bad && (c->n_embd % c->n_heads != 0 || c->head_dim > ENGRAM_MAX_HEAD_DIM))
        f.bad = "num_attention_heads";
    return engram_fields_status(&f, "config.json", err);
}

/* The context's length and the pooling come with the modules. */
static void describe(const engram_config *config, struct gguf_context *gguf)
{
    gguf_set_val_u32(gguf, "bert.block_count", config->n_layers);
    gguf_set_val_u32(gguf, "bert.embedding_length", config->n_embd);
    gguf_set_val_u32(gguf, "bert.feed_forward_length", config->n_ff);
    gguf_set_val_u32(gguf, "bert.attention.head_count", config->n_heads);
    gguf_set_val_f32(gguf, "bert.attention.layer_norm_epsilon", config->norm_epsilon);
    gguf_set_val_bool(gguf, "bert.attention.causal", false);
    gguf_set_val_u32(gguf, "tokenizer.ggml.token_type_count", config->n_token_types);
}

static engram_status plan(engram_planner *p, const engram_config *c, engram_error *err)
{
    uint32_t n = c->n_embd;
    const engram_tensor_role embeddings[] = {
        {"embeddings.word_embeddings", "token_embd", c->n_vocab, n},
        {"embeddings.token_type_embeddings", "token_types", c->n_token_types, n, .exact = true},
        /* llama.cpp wants a row for each position of the context, and no more. */
        {"embeddings.position_embeddings", "position_embd", c->n_positions, n,
         .n_kept = c->n_context, .exact = true},
        {"embeddings.LayerNorm", "token_embd_norm", ENGRAM_VECTOR, n, .biased = true},
    };
    const engram_tensor_role layer[] = {
        {"attention.self.query", "attn_q", n, n, .biased = true},
        {"attention.self.key", "attn_k", n, n, .biased = true},
        {"attention.self.value", "attn_v", n, n, .biased = true},
        {"attention.output.dense", "attn_output", n, n, .biased = true},
        {"attention.output.LayerNorm", "attn_output_norm", ENGRAM_VECTOR, n, .biased = true},
        {"intermediate.dense", "ffn_up", c->n_ff, n, .biased = true},
        {"output.dense", "ffn_down", n, c->n_ff, .biased = true},
        {"output.LayerNorm", "layer_output_norm", ENGRAM_VECTOR, n, .biased = true},
    };
    engram_status st =
        engram_planner_add(p, embeddings, ENGRAM_COUNT(embeddings), ENGRAM_NO_LAYER, err);
    for (uint32_t i = 0; st == ENGRAM_OK && i < c->n_layers; i++)
        st = engram_planner_add(p, layer, ENGRAM_COUNT(layer), (int)i, err);
    return st;
}

/* The ids only count from 0, and sentence-transformers never uses BERT's own pooler. */
static bool is_needless(const char *name)
{
    return strcmp(name, "embeddings.position_ids") == 0 ||
           strncmp(name, "pooler.", strlen("pooler.")) == 0;
}

const engram_architecture engram_architecture_bert = {
    .name = "bert",
    .class = "BertModel",
    .embeds = true,
    .parse = parse,
    .describe = describe,
    .describe_tokenizer = engram_wordpiece_describe,
    .layout = {"encoder.layer", plan, is_needless},
};
