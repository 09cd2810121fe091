#include "model/fetch/plan.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    VECTOR = 0, /* in place of a number of rows */
    N_OUTER = 3,
    N_PER_LAYER = 9,
    MAX_SOURCE_NAME = 96
};

/* A tensor's names in Transformers and in llama.cpp, without the layer or ".weight". */
typedef struct {
    const char *source, *target;
    uint32_t n_rows, n_columns;
    bool rotary;
} role;

typedef struct {
    const engram_shard *shards;
    size_t n_shards;
    enum ggml_type type;
    engram_plan *plan;
} planner;

static bool find_source(const planner *p, const char *name, engram_planned_tensor *t)
{
    for (size_t i = 0; i < p->n_shards; i++) {
        t->shard = &p->shards[i];
        t->source = engram_safetensors_find(&t->shard->header, name);
        if (t->source) return true;
    }
    return false;
}

static engram_status check_shape(const engram_safetensor *source, const role *r, engram_error *err)
{
    const uint64_t *shape = source->shape;
    if (r->n_rows == VECTOR) {
        if (source->n_dims == 1 && shape[0] == r->n_columns) return ENGRAM_OK;
        return engram_fail(err, ENGRAM_ERR_INVALID, "%s: expected the shape [%u]", source->name,
                           r->n_columns);
    }
    if (source->n_dims == 2 && shape[0] == r->n_rows && shape[1] == r->n_columns) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_INVALID, "%s: expected the shape [%u, %u]", source->name,
                       r->n_rows, r->n_columns);
}

static engram_status choose_types(engram_planned_tensor *t, enum ggml_type type, engram_error *err)
{
    const char *dtype = t->source->dtype;
    if (strcmp(dtype, "F32") == 0)
        t->from = GGML_TYPE_F32;
    else if (strcmp(dtype, "F16") == 0)
        t->from = GGML_TYPE_F16;
    else if (strcmp(dtype, "BF16") == 0)
        t->from = GGML_TYPE_BF16;
    else
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "%s: cannot convert weights of type %s",
                           t->source->name, dtype);

    t->to = t->source->n_dims == 1 ? GGML_TYPE_F32 : type; /* as ggml's kernels expect norms */
    if (t->n_columns % ggml_blck_size(t->to) == 0) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                       "%s: rows of %u do not divide into blocks of %s; ask for :f16",
                       t->source->name, t->n_columns, ggml_type_name(t->to));
}

/* A negative layer means a tensor outside the layers. */
static engram_status add(const planner *p, const role *r, int layer, engram_error *err)
{
    engram_planned_tensor *t = &p->plan->tensors[p->plan->n_tensors++];
    char source[MAX_SOURCE_NAME];
    if (layer < 0) {
        snprintf(source, sizeof source, "%s.weight", r->source);
        snprintf(t->name, sizeof t->name, "%s.weight", r->target);
    } else {
        snprintf(source, sizeof source, "model.layers.%d.%s.weight", layer, r->source);
        snprintf(t->name, sizeof t->name, "blk.%d.%s.weight", layer, r->target);
    }
    t->n_rows = r->n_rows == VECTOR ? 1 : r->n_rows;
    t->n_columns = r->n_columns;
    t->rotary = r->rotary;

    if (!find_source(p, source, t))
        return engram_fail(err, ENGRAM_ERR_INVALID, "the tensor %s is missing", source);
    engram_status st = check_shape(t->source, r, err);
    return st == ENGRAM_OK ? choose_types(t, p->type, err) : st;
}

static engram_status add_layer(const planner *p, const engram_llama_config *c, int layer,
                               engram_error *err)
{
    uint32_t n_q = c->n_heads * c->head_dim, n_kv = c->n_kv_heads * c->head_dim;
    const role roles[N_PER_LAYER] = {
        {"input_layernorm", "attn_norm", VECTOR, c->n_embd, false},
        {"self_attn.q_proj", "attn_q", n_q, c->n_embd, true},
        {"self_attn.k_proj", "attn_k", n_kv, c->n_embd, true},
        {"self_attn.v_proj", "attn_v", n_kv, c->n_embd, false},
        {"self_attn.o_proj", "attn_output", c->n_embd, n_q, false},
        {"post_attention_layernorm", "ffn_norm", VECTOR, c->n_embd, false},
        {"mlp.gate_proj", "ffn_gate", c->n_ff, c->n_embd, false},
        {"mlp.up_proj", "ffn_up", c->n_ff, c->n_embd, false},
        {"mlp.down_proj", "ffn_down", c->n_embd, c->n_ff, false},
    };
    engram_status st = ENGRAM_OK;
    for (size_t i = 0; st == ENGRAM_OK && i < N_PER_LAYER; i++) st = add(p, &roles[i], layer, err);
    return st;
}

static engram_status add_all(const planner *p, const engram_llama_config *c, engram_error *err)
{
    const role embeddings = {"model.embed_tokens", "token_embd", c->n_vocab, c->n_embd, false};
    const role norm = {"model.norm", "output_norm", VECTOR, c->n_embd, false};
    const role output = {"lm_head", "output", c->n_vocab, c->n_embd, false};
    engram_status st = add(p, &embeddings, -1, err);
    for (uint32_t i = 0; st == ENGRAM_OK && i < c->n_layers; i++) st = add_layer(p, c, (int)i, err);
    if (st == ENGRAM_OK) st = add(p, &norm, -1, err);
    /* llama.cpp uses the embeddings when there is no output layer. */
    bool has_output = !c->tied || find_source(p, "lm_head.weight", &(engram_planned_tensor){0});
    return st == ENGRAM_OK && has_output ? add(p, &output, -1, err) : st;
}

static bool is_accounted_for(const engram_plan *plan, const engram_safetensor *source)
{
    for (size_t i = 0; i < plan->n_tensors; i++)
        if (plan->tensors[i].source == source) return true;
    /* Older checkpoints store RoPE's frequencies, which follow from the configuration. */
    return strstr(source->name, ".rotary_emb.inv_freq");
}

static engram_status check_leftovers(const planner *p, engram_error *err)
{
    for (size_t i = 0; i < p->n_shards; i++) {
        const engram_safetensors *header = &p->shards[i].header;
        for (size_t j = 0; j < header->n_tensors; j++)
            if (!is_accounted_for(p->plan, &header->tensors[j]))
                return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                                   "cannot convert the unexpected tensor %s",
                                   header->tensors[j].name);
    }
    return ENGRAM_OK;
}

engram_status engram_plan_make(const engram_llama_config *config, enum ggml_type type,
                               const engram_shard *shards, size_t n_shards, engram_plan *out,
                               engram_error *err)
{
    size_t n_most = N_OUTER + (size_t)config->n_layers * N_PER_LAYER;
    *out = (engram_plan){.tensors = calloc(n_most, sizeof *out->tensors)};
    if (!out->tensors) return engram_fail_nomem(err);

    planner p = {shards, n_shards, type, out};
    engram_status st = add_all(&p, config, err);
    if (st == ENGRAM_OK) st = check_leftovers(&p, err);
    if (st != ENGRAM_OK) {
        free(out->tensors);
        *out = (engram_plan){0};
    }
    return st;
}
