/* Llama: its settings and its tensors. */
#include "model/fetch/architecture.h"

#include <math.h>
#include <string.h>

/* The key of a setting that departs from plain Llama, or NULL. */
static const char *find_variation(const json_t *json)
{
    static const char *const switches[] = {"attention_bias",   "mlp_bias",
                                           "rope_interleaved", "auto_map",
                                           "sliding_window",   "quantization_config"};
    const char *key = engram_setting_find(json, switches, ENGRAM_COUNT(switches));
    if (key) return key;
    if (strcmp(engram_setting_text(json, "hidden_act", "silu"), "silu") != 0) return "hidden_act";

    const json_t *share = engram_setting(json, "partial_rotary_factor");
    if (!share)
        share = engram_setting(engram_setting(json, "rope_parameters"), "partial_rotary_factor");
    return share && json_number_value(share) != 1 ? "partial_rotary_factor" : NULL;
}

/* The defaults are those of Transformers. */
static engram_status read_shape(const json_t *json, engram_config *c, engram_error *err)
{
    engram_fields f = {.object = json};
    engram_config_read_counts(&f, c);
    c->n_kv_heads = engram_fields_count(&f, "num_key_value_heads", c->n_heads, ENGRAM_MAX_HEADS);
    c->head_dim = engram_fields_count(&f, "head_dim", c->n_embd / c->n_heads, ENGRAM_MAX_HEAD_DIM);
    c->norm_epsilon = engram_fields_positive(&f, "rms_norm_eps", 1e-6F);
    c->rope_base = engram_fields_positive(&f, "rope_theta", 10000);
    c->tied = json_is_true(engram_setting(json, "tie_word_embeddings"));
    if (!f.bad && c->n_heads % c->n_kv_heads != 0) f.bad = "num_key_value_heads";
    if (!f.bad && c->head_dim % 2 != 0) f.bad = "head_dim";
    return engram_fields_status(&f, "config.json", err);
}

/* Llama 3 slows down the dimensions that turn fewer than `low` times within the original context,
 * keeps those that turn more than `high` times, and blends the frequencies in between. */
static void read_llama3_factors(engram_fields *f, engram_config *c)
{
    double factor = engram_fields_positive(f, "factor", ENGRAM_REQUIRED);
    double low = engram_fields_positive(f, "low_freq_factor", ENGRAM_REQUIRED);
    double high = engram_fields_positive(f, "high_freq_factor", ENGRAM_REQUIRED);
    double n_original = engram_fields_count(f, "original_max_position_embeddings", ENGRAM_REQUIRED,
                                            ENGRAM_MAX_CONTEXT);
    if (!f->bad && high <= low) f->bad = "high_freq_factor";
    if (f->bad) return;

    c->has_rope_factors = true;
    for (uint32_t i = 0; i < c->head_dim / 2; i++) {
        double turns = n_original * pow(c->rope_base, -2.0 * i / c->head_dim) / (2 * M_PI);
        double kept = fmin(fmax((turns - low) / (high - low), 0), 1);
        c->rope_factors[i] = (float)(1 / (kept + (1 - kept) / factor));
    }
}

/* Transformers 5 moved rope_theta and rope_scaling into rope_parameters. */
static engram_status read_rope(const json_t *json, engram_config *c, engram_error *err)
{
    engram_fields f = {.object = engram_setting(json, "rope_scaling")};
    if (!f.object) f.object = engram_setting(json, "rope_parameters");
    if (!f.object) return ENGRAM_OK;

    c->rope_base = engram_fields_positive(&f, "rope_theta", c->rope_base);
    const char *type = engram_setting_text(f.object, "rope_type",
                                           engram_setting_text(f.object, "type", "unnamed"));
    if (strcmp(type, "llama3") == 0)
        read_llama3_factors(&f, c);
    else if (strcmp(type, "default") != 0)
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "cannot convert the RoPE scaling \"%s\"",
                           type);
    return engram_fields_status(&f, "config.json", err);
}

static engram_status parse(const json_t *json, engram_config *out, engram_error *err)
{
    const char *variation = find_variation(json);
    if (variation)
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                           "cannot convert a Llama model that sets %s in config.json", variation);
    engram_status st = read_shape(json, out, err);
    return st == ENGRAM_OK ? read_rope(json, out, err) : st;
}

static void describe(const engram_config *config, struct gguf_context *gguf)
{
    gguf_set_val_u32(gguf, "llama.vocab_size", config->n_vocab);
    gguf_set_val_u32(gguf, "llama.context_length", config->n_context);
    gguf_set_val_u32(gguf, "llama.block_count", config->n_layers);
    gguf_set_val_u32(gguf, "llama.embedding_length", config->n_embd);
    gguf_set_val_u32(gguf, "llama.feed_forward_length", config->n_ff);
    gguf_set_val_u32(gguf, "llama.attention.head_count", config->n_heads);
    gguf_set_val_u32(gguf, "llama.attention.head_count_kv", config->n_kv_heads);
    gguf_set_val_u32(gguf, "llama.attention.key_length", config->head_dim);
    gguf_set_val_u32(gguf, "llama.attention.value_length", config->head_dim);
    gguf_set_val_f32(gguf, "llama.attention.layer_norm_rms_epsilon", config->norm_epsilon);
    gguf_set_val_u32(gguf, "llama.rope.dimension_count", config->head_dim);
    gguf_set_val_f32(gguf, "llama.rope.freq_base", config->rope_base);
}

static engram_status plan_layer(engram_planner *p, const engram_config *c, uint32_t layer,
                                engram_error *err)
{
    uint32_t n_q = c->n_heads * c->head_dim, n_kv = c->n_kv_heads * c->head_dim;
    const engram_tensor_role roles[] = {
        {"input_layernorm", "attn_norm", ENGRAM_VECTOR, c->n_embd},
        {"self_attn.q_proj", "attn_q", n_q, c->n_embd, .rotary = true},
        {"self_attn.k_proj", "attn_k", n_kv, c->n_embd, .rotary = true},
        {"self_attn.v_proj", "attn_v", n_kv, c->n_embd},
        {"self_attn.o_proj", "attn_output", c->n_embd, n_q},
        {"post_attention_layernorm", "ffn_norm", ENGRAM_VECTOR, c->n_embd},
        {"mlp.gate_proj", "ffn_gate", c->n_ff, c->n_embd},
        {"mlp.up_proj", "ffn_up", c->n_ff, c->n_embd},
        {"mlp.down_proj", "ffn_down", c->n_embd, c->n_ff},
    };
    return engram_planner_add(p, roles, ENGRAM_COUNT(roles), (int)layer, err);
}

static engram_status plan(engram_planner *p, const engram_config *c, engram_error *err)
{
    const engram_tensor_role embeddings = {"model.embed_tokens", "token_embd", c->n_vocab,
                                           c->n_embd};
    const engram_tensor_role ending[] = {
        {"model.norm", "output_norm", ENGRAM_VECTOR, c->n_embd},
        /* llama.cpp uses the embeddings when there is no output layer. */
        {"lm_head", "output", c->n_vocab, c->n_embd, .optional = c->tied},
    };
    engram_status st = engram_planner_add(p, &embeddings, 1, ENGRAM_NO_LAYER, err);
    for (uint32_t i = 0; st == ENGRAM_OK && i < c->n_layers; i++) st = plan_layer(p, c, i, err);
    if (st != ENGRAM_OK) return st;
    return engram_planner_add(p, ending, ENGRAM_COUNT(ending), ENGRAM_NO_LAYER, err);
}

/* Older checkpoints store RoPE's frequencies, which follow from the configuration. */
static bool is_needless(const char *name)
{
    return strstr(name, ".rotary_emb.inv_freq");
}

const engram_architecture engram_architecture_llama = {
    .name = "llama",
    .class = "LlamaForCausalLM",
    .parse = parse,
    .describe = describe,
    .describe_tokenizer = engram_tokenizer_describe,
    .layout = {"model.layers", plan, is_needless},
};
