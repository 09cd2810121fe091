/* Running a model: a KV cache, and the ways into and out of it. One thread at a time. */
#ifndef ENGRAM_MODEL_CONTEXT_H
#define ENGRAM_MODEL_CONTEXT_H

#include "kv/state.h"
#include "model/model.h"

typedef struct engram_context engram_context;

/* On a CPU, flash attention is the faster way to read long text, and by far the slower way to
 * evaluate a short question against it. A context has to choose. */
typedef enum { ENGRAM_FOR_READING, ENGRAM_FOR_ANSWERING } engram_purpose;

enum {
    ENGRAM_MAX_BATCH = 512, /* tokens that go through the model at once */
    ENGRAM_MAX_RUNS = 31    /* in one engram_context_branch() */
};

typedef struct {
    const engram_token *tokens;
    size_t n_tokens;
} engram_run;

static inline engram_run engram_run_of(const engram_buffer *tokens)
{
    return (engram_run){tokens->data, engram_n_tokens(tokens)};
}

/* Borrows the model and the observer, whose cancellation stops an evaluation in mid-batch. After
 * any failure the cache holds nothing of use until it is cleared or restored. */
engram_status engram_context_create(const engram_model *model, engram_purpose purpose,
                                    size_t n_cells, uint32_t n_threads,
                                    const engram_observer *observer, engram_context **out,
                                    engram_error *err);
void engram_context_free(engram_context *context);

size_t engram_context_n_cells(const engram_context *context);

/* NULL if the model's cache is not plain full attention, in which case it can only evaluate and
 * sample. Borrowed from the context. */
const engram_geometry *engram_context_geometry(const engram_context *context);

/* Names whatever decides the KV of given tokens: the weights, the tokenizer and RoPE's parameters,
 * which for some models depend on n_cells. */
engram_digest engram_context_maker(const engram_context *context);

/* Whether engram_context_restore() wants values transposed. */
bool engram_context_transposed(const engram_context *context);

/* ---- The main sequence ---- */

/* Empties the cache. The next token goes at `position`. */
void engram_context_clear(engram_context *context, size_t position);

/* The position of the next token. */
size_t engram_context_position(const engram_context *context);

/* Drops the tokens from `position` on. Needs a geometry. */
void engram_context_rewind(engram_context *context, size_t position);

/* Evaluates more tokens, and if `predict`, the logits that follow the last. */
engram_status engram_context_extend(engram_context *context, engram_run run, bool predict,
                                    engram_error *err);

/* Borrowed until the next evaluation. */
const float *engram_context_logits(const engram_context *context);

/* Evaluates the tokens only as deep as the last layer that `queries` wants, fills those layers in,
 * and leaves the sequence as it was. */
engram_status engram_context_queries(engram_context *context, const engram_token *tokens,
                                     engram_queries *queries, engram_error *err);

/* Replaces the cache's contents with a state. */
engram_status engram_context_restore(engram_context *context, const engram_state *state,
                                     engram_error *err);

/* Copies out the tokens from position `first` on. Free the state, even on failure. */
engram_status engram_context_save(engram_context *context, size_t first, engram_state *out,
                                  engram_error *err);

/* ---- Parallel sequences ---- */

/* Borrows the state of the index-th run. */
typedef engram_status engram_branch_fn(size_t index, const engram_state *state, void *user,
                                       engram_error *err);

/* Evaluates n runs together, each as if it alone followed the main sequence, which is left as it
 * was. For a context made ENGRAM_FOR_READING, with a geometry. */
engram_status engram_context_branch(engram_context *context, const engram_run *runs, size_t n,
                                    engram_branch_fn *visit, void *user, engram_error *err);

#endif
