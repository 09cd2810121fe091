#include "model/fetch/config.h"

#include <float.h>
#include <math.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_LAYERS = 512, /* llama.cpp's limit */
    MAX_HEADS = 1024,
    MAX_WIDTH = 1 << 20,
    MAX_CONTEXT = 1 << 30,
    REQUIRED = 0 /* in place of a default */
};

/* Reads the fields of an object. Failure sticks: read several, then check `bad`. */
typedef struct {
    const json_t *object;
    const char *bad; /* the first key that was missing or out of range */
} fields;

/* Transformers writes null for a setting that is not set. */
static const json_t *get(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

static const char *get_text(const json_t *object, const char *key, const char *otherwise)
{
    const json_t *value = get(object, key);
    if (!value) return otherwise;
    return json_is_string(value) ? json_string_value(value) : "?";
}

/* Both readers yield 1 on failure, which is safe to divide by. */
static uint32_t read_count(fields *f, const char *key, uint32_t otherwise, uint32_t max)
{
    const json_t *value = get(f->object, key);
    json_int_t n = value ? json_integer_value(value) : otherwise;
    if (n >= 1 && n <= max) return (uint32_t)n;
    if (!f->bad) f->bad = key;
    return 1;
}

static float read_positive(fields *f, const char *key, float otherwise)
{
    const json_t *value = get(f->object, key);
    double x = value ? json_number_value(value) : otherwise;
    if (x >= FLT_MIN && x <= FLT_MAX) return (float)x;
    if (!f->bad) f->bad = key;
    return 1;
}

static engram_status fields_status(const fields *f, engram_error *err)
{
    if (!f->bad) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_INVALID, "config.json: %s is missing or out of range",
                       f->bad);
}

static engram_status check_architecture(const json_t *json, engram_error *err)
{
    const char *type = get_text(json, "model_type", "unknown");
    const char *class = json_string_value(json_array_get(get(json, "architectures"), 0));
    if (strcmp(type, "llama") == 0 && (!class || strcasecmp(class, "LlamaForCausalLM") == 0))
        return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                       "cannot convert the architecture %s, only Llama; look for a repository that "
                       "has this model as GGUF",
                       class ? class : type);
}

/* The key of a setting that departs from plain Llama, or NULL. */
static const char *find_variation(const json_t *json)
{
    static const char *const switches[] = {"attention_bias",   "mlp_bias",
                                           "rope_interleaved", "auto_map",
                                           "sliding_window",   "quantization_config"};
    for (size_t i = 0; i < ENGRAM_COUNT(switches); i++)
        if (get(json, switches[i]) && !json_is_false(get(json, switches[i]))) return switches[i];
    if (strcmp(get_text(json, "hidden_act", "silu"), "silu") != 0) return "hidden_act";

    const json_t *share = get(json, "partial_rotary_factor");
    if (!share) share = get(get(json, "rope_parameters"), "partial_rotary_factor");
    return share && json_number_value(share) != 1 ? "partial_rotary_factor" : NULL;
}

/* The defaults are those of Transformers. */
static engram_status read_shape(const json_t *json, engram_llama_config *c, engram_error *err)
{
    fields f = {.object = json};
    c->n_vocab = read_count(&f, "vocab_size", REQUIRED, MAX_WIDTH);
    c->n_context = read_count(&f, "max_position_embeddings", REQUIRED, MAX_CONTEXT);
    c->n_layers = read_count(&f, "num_hidden_layers", REQUIRED, MAX_LAYERS);
    c->n_embd = read_count(&f, "hidden_size", REQUIRED, MAX_WIDTH);
    c->n_ff = read_count(&f, "intermediate_size", REQUIRED, MAX_WIDTH);
    c->n_heads = read_count(&f, "num_attention_heads", REQUIRED, MAX_HEADS);
    c->n_kv_heads = read_count(&f, "num_key_value_heads", c->n_heads, MAX_HEADS);
    c->head_dim = read_count(&f, "head_dim", c->n_embd / c->n_heads, ENGRAM_MAX_HEAD_DIM);
    c->norm_epsilon = read_positive(&f, "rms_norm_eps", 1e-6F);
    c->rope_base = read_positive(&f, "rope_theta", 10000);
    c->tied = json_is_true(get(json, "tie_word_embeddings"));
    if (!f.bad && c->n_heads % c->n_kv_heads != 0) f.bad = "num_key_value_heads";
    if (!f.bad && c->head_dim % 2 != 0) f.bad = "head_dim";
    return fields_status(&f, err);
}

/* Llama 3 slows down the dimensions that turn fewer than `low` times within the original context,
 * keeps those that turn more than `high` times, and blends the frequencies in between. */
static void read_llama3_factors(fields *f, engram_llama_config *c)
{
    double factor = read_positive(f, "factor", REQUIRED);
    double low = read_positive(f, "low_freq_factor", REQUIRED);
    double high = read_positive(f, "high_freq_factor", REQUIRED);
    double n_original = read_count(f, "original_max_position_embeddings", REQUIRED, MAX_CONTEXT);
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
static engram_status read_rope(const json_t *json, engram_llama_config *c, engram_error *err)
{
    fields f = {.object = get(json, "rope_scaling")};
    if (!f.object) f.object = get(json, "rope_parameters");
    if (!f.object) return ENGRAM_OK;

    c->rope_base = read_positive(&f, "rope_theta", c->rope_base);
    const char *type = get_text(f.object, "rope_type", get_text(f.object, "type", "unnamed"));
    if (strcmp(type, "llama3") == 0)
        read_llama3_factors(&f, c);
    else if (strcmp(type, "default") != 0)
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "cannot convert the RoPE scaling \"%s\"",
                           type);
    return fields_status(&f, err);
}

engram_status engram_llama_config_parse(const json_t *json, engram_llama_config *out,
                                        engram_error *err)
{
    *out = (engram_llama_config){0};
    engram_status st = check_architecture(json, err);
    if (st != ENGRAM_OK) return st;
    const char *variation = find_variation(json);
    if (variation)
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                           "cannot convert a Llama model that sets %s in config.json", variation);
    st = read_shape(json, out, err);
    return st == ENGRAM_OK ? read_rope(json, out, err) : st;
}

void engram_llama_config_describe(const engram_llama_config *config, struct gguf_context *gguf)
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
