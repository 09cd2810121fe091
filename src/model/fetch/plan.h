/* Matching the tensors that a model needs with those that its safetensors files hold. */
#ifndef ENGRAM_MODEL_FETCH_PLAN_H
#define ENGRAM_MODEL_FETCH_PLAN_H

#include "exchange/safetensors.h"
#include "model/fetch/config.h"

#include <ggml.h>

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
} engram_tensor_plan;

enum {
    ENGRAM_VECTOR = 0,   /* in place of a number of rows */
    ENGRAM_NO_LAYER = -1 /* for tensors outside the layers */
};

/* A tensor's names in Transformers and in llama.cpp, without the layer or ".weight". */
typedef struct {
    const char *source, *target;
    uint32_t n_rows, n_columns;
    uint32_t n_kept; /* of the first rows; 0 for all */
    bool biased;     /* a ".bias" goes with it */
    bool exact;      /* never quantised */
    bool optional, rotary;
} engram_tensor_role;

typedef struct engram_planner engram_planner;

engram_status engram_planner_add(engram_planner *planner, const engram_tensor_role *roles, size_t n,
                                 int layer, engram_error *err);

/* The tensors of an architecture. */
typedef struct {
    const char *layers; /* what comes before a layer's number, in Transformers */
    engram_status (*plan)(engram_planner *planner, const engram_config *config, engram_error *err);
    bool (*is_needless)(const char *name);
} engram_tensor_layout;

/* Plans to store matrices as `type`. Fails, leaving *out empty, unless the shards hold each tensor
 * that the configuration implies, once and in the right shape, and no others. */
engram_status engram_plan_make(const engram_tensor_layout *layout, const engram_config *config,
                               enum ggml_type type, const engram_shard *shards, size_t n_shards,
                               engram_tensor_plan *out, engram_error *err);

#endif
