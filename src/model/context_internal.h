/* What context.c, sequence.c, queries.c and generate.c share. */
#ifndef ENGRAM_MODEL_CONTEXT_INTERNAL_H
#define ENGRAM_MODEL_CONTEXT_INTERNAL_H

#include "model/context.h"
#include "model/graph.h"
#include "model/internal.h"

enum { ENGRAM_MAIN_SEQUENCE = 0 };

/* Looks on as a graph is computed, in the manner of ggml_backend_sched_eval_callback. */
typedef bool engram_watcher_fn(const struct ggml_tensor *node, bool ask, void *user);

struct engram_context {
    const engram_model *model;
    const engram_observer *observer;
    struct llama_context *llama;
    llama_memory_t cache;
    struct llama_batch batch;
    size_t batch_size;
    size_t position; /* of the main sequence's next token */
    bool transposed;
    engram_probe probe;
    atomic_bool probed; /* the probe has seen its whole graph, which need not be computed */
    engram_watcher_fn *watcher;
    void *watcher_user;
};

/* Queues a token, evaluating those before it first if the batch is full. */
engram_status engram_batch_add(engram_context *context, engram_token token, size_t position,
                               llama_seq_id sequence, bool predict, engram_error *err);

/* Evaluates whatever is queued. */
engram_status engram_batch_flush(engram_context *context, engram_error *err);

#endif
