/* What the vec operations share: opening and describing the index that "index" names. */
#ifndef ENGRAM_OPS_VEC_H
#define ENGRAM_OPS_VEC_H

#include "engram_vec.h"
#include "ops/call.h"

/* Each is in the order of its enum, so the default comes first. */
#define ENGRAM_VEC_METRICS "cosine|ip|l2"
#define ENGRAM_VEC_METHODS "auto|scan|fitted|ivf|hnsw"
#define ENGRAM_VEC_LANES "base|fh16"
#define ENGRAM_VEC_RERANKS "none|sq8|float"

// clang-format off
#define ENGRAM_INDEX_OPERAND {"index", ENGRAM_PARAM_TEXT, "INDEX"}
// clang-format on

/* With `lock`, it first waits for any other command that is changing the index. */
engram_status engram_index_open(const engram_call *call, bool lock, engram_vec **out,
                                engram_error *err);

/* Emits the record of `vec info`, with a count of what changed unless `change` is NULL. */
engram_status engram_index_emit(const engram_call *call, engram_vec *index, const char *change,
                                uint64_t n_changed, engram_error *err);

#endif
