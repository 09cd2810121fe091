/* Running a model: a KV cache, and the ways into and out of it. One thread at a time. */
#ifndef ENGRAM_MODEL_CONTEXT_H
#define ENGRAM_MODEL_CONTEXT_H

#include "kv/queries.h"
#include "kv/state.h"
#include "model/model.h"

typedef struct engram_context engram_context;

/* On a CPU, flash attention is the faster way to read long text, and by far the slower way to
 * evaluate a short question against it. A context has to choose. */
typedef enum {
    ENGRAM_FOR_READING,   /* passages, side by side, as f16, with nothing lost to a window */
    ENGRAM_FOR_ANSWERING, /* a few tokens after many that were restored */
    ENGRAM_FOR_PREFILL,   /* one long text */
    ENGRAM_N_PURPOSES
} engram_purpose;

enum {
    ENGRAM_MAX_BATCH = 512,    /* tokens that go through the model at once */
    ENGRAM_CELL_PADDING = 256, /* a context's cells are rounded up to a multiple of this */
    ENGRAM_MAX_RUNS = 31       /* in one engram_context_branch() */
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

engram_purpose engram_context_purpose(const engram_context *context);

/* NULL if the model does not attend, or not in a way that Engram understands. Borrowed from the
 * context. */
const engram_geometry *engram_context_geometry(const engram_context *context);

/* The dialect and shapes of the context's images, without rows. NULL if Engram cannot read them, in
 * which case the context can only evaluate and sample. Borrowed from the context. */
const engram_image *engram_context_pattern(const engram_context *context);

/* Of `end` tokens, the first that sliding layers can still need. */
size_t engram_context_window_start(const engram_context *context, size_t end);

/* Names whatever decides the KV of given tokens: the weights, the tokenizer and RoPE's parameters.
 */
engram_digest engram_context_maker(const engram_context *context);

/* The same, and the cache's type: it names the very bytes of an image's rows. */
engram_digest engram_context_image_maker(const engram_context *context);

/* Whether a smaller context might have another maker, as it does under LongRoPE. */
bool engram_context_is_stretched(const engram_context *context);

/* Whether engram_context_restore() wants values transposed. */
bool engram_context_transposed(const engram_context *context);

/* ---- The main sequence ---- */

/* Empties the cache. The next token goes at `position`. */
void engram_context_clear(engram_context *context, size_t position);

/* The position of the next token. */
size_t engram_context_position(const engram_context *context);

/* Drops the tokens from `position` on. Needs a geometry that is not recurrent. */
void engram_context_rewind(engram_context *context, size_t position);

/* The same for n tokens before the last, which leave a gap: the sequence can go on, but cannot be
 * copied out across it. */
void engram_context_hide(engram_context *context, size_t first, size_t n);

/* Evaluates more tokens, and if `predict`, the logits that follow the last. */
engram_status engram_context_extend(engram_context *context, engram_run run, bool predict,
                                    engram_error *err);

/* Borrowed until the next evaluation. */
const float *engram_context_logits(const engram_context *context);

/* Evaluates the tokens only as deep as the last layer that `queries` wants, fills those layers in,
 * and leaves the sequence as it was, unless it is recurrent: then it is emptied. */
engram_status engram_context_queries(engram_context *context, const engram_token *tokens,
                                     engram_queries *queries, engram_error *err);

/* Replaces the cache's contents with an image, which has bytes of its own in the pattern's dialect.
 */
engram_status engram_context_put(engram_context *context, const engram_image *image,
                                 engram_error *err);

/* Copies out the tokens from position `first` on, and any recurrent state. A window may have fewer.
 * Free the image, even on failure. */
engram_status engram_context_get(engram_context *context, size_t first, engram_image *out,
                                 engram_error *err);

/* As engram_context_put(), from a state. Needs a geometry that is not recurrent. */
engram_status engram_context_restore(engram_context *context, const engram_state *state,
                                     engram_error *err);

/* As engram_context_get(), to a state. Needs a geometry, and unless the context is for reading,
 * tokens that have not left the window. Free the state, even on failure. */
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
