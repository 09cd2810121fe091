/* What the files that run a context share. */
#ifndef ENGRAM_MODEL_CONTEXT_INTERNAL_H
#define ENGRAM_MODEL_CONTEXT_INTERNAL_H

#include "model/context.h"
#include "model/graph.h"
#include "model/internal.h"
#include "model/probe.h"

/* Sequences share cells, so copying to the spare one copies nothing: it only picks out a range. */
enum { ENGRAM_MAIN_SEQUENCE, ENGRAM_SPARE_SEQUENCE, ENGRAM_FIRST_BRANCH };

/* Tokens whose logits a reading context gives at once. ggml's tiled attention needs as many. */
enum { ENGRAM_MAX_OUTPUTS = 64 };

/* Looks on as a graph is computed, in the manner of ggml_backend_sched_eval_callback. */
typedef bool engram_watcher_fn(const struct ggml_tensor *node, bool ask, void *user);

struct engram_context {
    const engram_model *model;
    const engram_observer *observer;
    struct llama_context *llama;
    llama_memory_t cache;
    struct llama_batch batch;
    engram_purpose purpose;
    const engram_type *type;
    uint32_t n_threads;
    size_t batch_size, n_branches;
    size_t position;      /* of the main sequence's next token */
    engram_image pattern; /* has no banks if it could not be read */
    engram_probe probe;
    atomic_bool probed; /* the probe has seen its whole graph, which need not be computed */
    engram_watcher_fn *watcher;
    void *watcher_user;
};

/* Fills in the pattern and the probe. */
engram_status engram_context_examine(engram_context *context, engram_error *err);

/* What a watcher answers once it has seen all that it wants. That skips the rest of the graph,
 * unless another device would then go on from numbers that were never computed. */
bool engram_watcher_done(bool ask);

/* Copies out a sequence's tokens from `first` up to `end`. Free the image, even on failure. */
engram_status engram_sequence_get(engram_context *context, llama_seq_id sequence, size_t first,
                                  size_t end, engram_image *out, engram_error *err);

/* The same, to a state. */
engram_status engram_sequence_save(engram_context *context, llama_seq_id sequence, size_t first,
                                   size_t end, engram_state *out, engram_error *err);

/* Queues a token, evaluating those before it first if the batch is full. */
engram_status engram_batch_add(engram_context *context, engram_token token, size_t position,
                               llama_seq_id sequence, bool predict, engram_error *err);

/* Evaluates whatever is queued. */
engram_status engram_batch_flush(engram_context *context, engram_error *err);

#endif
