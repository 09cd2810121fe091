/* Matching the tensors that a Llama model needs with those that its safetensors files hold. */
#ifndef ENGRAM_MODEL_FETCH_PLAN_H
#define ENGRAM_MODEL_FETCH_PLAN_H

#include "exchange/safetensors.h"
#include "model/fetch/config.h"

/* One safetensors file. */
typedef struct {
    engram_safetensors header;
    char *path; /* may be NULL until the weights are read */
} engram_shard;

typedef struct {
    char name[GGML_MAX_NAME]; /* llama.cpp's */
    const engram_shard *shard;
    const engram_safetensor *source;
    enum ggml_type from, to;
    uint32_t n_rows, n_columns; /* a vector is one row */
    bool rotary;                /* its rows make queries or keys */
} engram_planned_tensor;

/* In an order that does not depend on how the model is sharded. */
typedef struct {
    engram_planned_tensor *tensors; /* they borrow the shards; release the array with free() */
    size_t n_tensors;
} engram_plan;

/* Plans to store matrices as `type`. Fails, leaving *out empty, unless the shards hold each tensor
 * that the configuration implies, once and in the right shape, and no others. */
engram_status engram_plan_make(const engram_llama_config *config, enum ggml_type type,
                               const engram_shard *shards, size_t n_shards, engram_plan *out,
                               engram_error *err);

#endif
