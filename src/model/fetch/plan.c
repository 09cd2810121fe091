#include "model/fetch/plan.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SOURCE_NAME = 96 };

struct engram_planner {
    const engram_tensor_layout *layout;
    const engram_shard *shards;
    size_t n_shards;
    enum ggml_type type;
    engram_tensor_plan *plan;
};

static bool find_source(const engram_planner *p, const char *name, engram_planned_tensor *t)
{
    for (size_t i = 0; i < p->n_shards; i++) {
        t->shard = &p->shards[i];
        t->source = engram_safetensors_find(&t->shard->header, name);
        if (t->source) return true;
    }
    return false;
}

static engram_status check_shape(const engram_safetensor *source, const engram_tensor_role *r,
                                 engram_error *err)
{
    const uint64_t *shape = source->shape;
    if (r->n_rows == ENGRAM_VECTOR) {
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

/* `part` is "weight" or "bias". */
static engram_status add(engram_planner *p, const engram_tensor_role *r, int layer,
                         const char *part, engram_error *err)
{
    engram_planned_tensor t = {.n_columns = r->n_columns, .rotary = r->rotary};
    t.n_rows = r->n_rows == ENGRAM_VECTOR ? 1 : r->n_kept > 0 ? r->n_kept : r->n_rows;
    char source[MAX_SOURCE_NAME];
    if (layer == ENGRAM_NO_LAYER) {
        snprintf(source, sizeof source, "%s.%s", r->source, part);
        snprintf(t.name, sizeof t.name, "%s.%s", r->target, part);
    } else {
        snprintf(source, sizeof source, "%s.%d.%s.%s", p->layout->layers, layer, r->source, part);
        snprintf(t.name, sizeof t.name, "blk.%d.%s.%s", layer, r->target, part);
    }
    if (!find_source(p, source, &t))
        return r->optional
                   ? ENGRAM_OK
                   : engram_fail(err, ENGRAM_ERR_INVALID, "the tensor %s is missing", source);

    engram_status st = check_shape(t.source, r, err);
    if (st == ENGRAM_OK) st = choose_types(&t, r->exact ? GGML_TYPE_F32 : p->type, err);
    if (st == ENGRAM_OK) p->plan->tensors[p->plan->n_tensors++] = t;
    return st;
}

engram_status engram_planner_add(engram_planner *planner, const engram_tensor_role *roles, size_t n,
                                 int layer, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    for (const engram_tensor_role *r = roles; st == ENGRAM_OK && r < roles + n; r++) {
        uint32_t n_outputs = r->n_rows == ENGRAM_VECTOR ? r->n_columns : r->n_rows;
        engram_tensor_role bias = {r->source, r->target, ENGRAM_VECTOR, n_outputs};
        st = add(planner, r, layer, "weight", err);
        if (st == ENGRAM_OK && r->biased) st = add(planner, &bias, layer, "bias", err);
    }
    return st;
}

static bool is_accounted_for(const engram_planner *p, const engram_safetensor *source)
{
    for (size_t i = 0; i < p->plan->n_tensors; i++)
        if (p->plan->tensors[i].source == source) return true;
    return p->layout->is_needless(source->name);
}

static engram_status check_leftovers(const engram_planner *p, engram_error *err)
{
    for (size_t i = 0; i < p->n_shards; i++) {
        const engram_safetensors *header = &p->shards[i].header;
        for (size_t j = 0; j < header->n_tensors; j++)
            if (!is_accounted_for(p, &header->tensors[j]))
                return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                                   "cannot convert the unexpected tensor %s",
                                   header->tensors[j].name);
    }
    return ENGRAM_OK;
}

engram_status engram_plan_make(const engram_tensor_layout *layout, const engram_config *config,
                               enum ggml_type type, const engram_shard *shards, size_t n_shards,
                               engram_tensor_plan *out, engram_error *err)
{
    size_t n_most = 1; /* no two tensors share a source, and calloc() may refuse 0 */
    for (size_t i = 0; i < n_shards; i++) n_most += shards[i].header.n_tensors;
    *out = (engram_tensor_plan){.tensors = calloc(n_most, sizeof *out->tensors)};
    if (!out->tensors) return engram_fail_nomem(err);

    engram_planner p = {layout, shards, n_shards, type, out};
    engram_status st = layout->plan(&p, config, err);
    if (st == ENGRAM_OK) st = check_leftovers(&p, err);
    if (st != ENGRAM_OK) {
        free(out->tensors);
        *out = (engram_tensor_plan){0};
    }
    return st;
}
