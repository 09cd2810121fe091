/* Sequences in a context's cache: extending and branching them, and their images. */
#include "model/context_internal.h"

#include "base/number.h"
#include "model/backend.h"

#include <stdlib.h>

enum { ALL = -1 };

void engram_context_clear(engram_context *context, size_t position)
{
    llama_memory_clear(context->cache, false);
    context->position = position;
}

size_t engram_context_position(const engram_context *context)
{
    return context->position;
}

void engram_context_rewind(engram_context *context, size_t position)
{
    llama_memory_seq_rm(context->cache, ENGRAM_MAIN_SEQUENCE, (llama_pos)position, ALL);
    context->position = position;
}

void engram_context_hide(engram_context *context, size_t first, size_t n)
{
    llama_memory_seq_rm(context->cache, ENGRAM_MAIN_SEQUENCE, (llama_pos)first,
                        (llama_pos)(first + n));
}

static engram_status queue(engram_context *context, engram_run run, llama_seq_id sequence,
                           bool predict, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    for (size_t i = 0; st == ENGRAM_OK && i < run.n_tokens; i++)
        st = engram_batch_add(context, run.tokens[i], context->position + i, sequence,
                              predict && i + 1 == run.n_tokens, err);
    return st;
}

engram_status engram_context_extend(engram_context *context, engram_run run, bool predict,
                                    engram_error *err)
{
    engram_status st = queue(context, run, ENGRAM_MAIN_SEQUENCE, predict, err);
    context->position += run.n_tokens;
    return st == ENGRAM_OK ? engram_batch_flush(context, err) : st;
}

engram_status engram_context_put(engram_context *context, const engram_image *image,
                                 engram_error *err)
{
    /* llama.cpp aborts on some of what it does not expect, and half takes the rest. */
    const engram_dialect *ours = &context->pattern.dialect, *theirs = &image->dialect;
    if (!engram_image_is_like(image, &context->pattern) || theirs->n_streams != ours->n_streams ||
        theirs->cell_extra != ours->cell_extra || theirs->transposed != ours->transposed)
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "this KV is not for this model's cache");

    engram_context_clear(context, engram_image_end(image));
    engram_backend_clear_error();
    if (llama_state_seq_set_data(context->llama, image->bytes, image->size, ENGRAM_MAIN_SEQUENCE) ==
        image->size)
        return ENGRAM_OK;
    engram_context_clear(context, 0);
    return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "llama.cpp refused its own KV: %s",
                       engram_backend_error());
}

static engram_status get_whole(engram_context *context, llama_seq_id sequence, engram_image *out,
                               engram_error *err)
{
    *out = (engram_image){0};
    size_t size = llama_state_seq_get_size(context->llama, sequence);
    uint8_t *bytes = malloc(size + 1);
    if (!bytes) return engram_fail_nomem(err);
    engram_backend_clear_error();
    size = llama_state_seq_get_data(context->llama, bytes, size, sequence);
    if (size > 0) return engram_image_adopt(out, bytes, size, err);
    free(bytes);
    return engram_fail(err, ENGRAM_ERR_MODEL, "llama.cpp could not give its KV: %s",
                       engram_backend_error());
}

engram_status engram_sequence_get(engram_context *context, llama_seq_id sequence, size_t first,
                                  size_t end, engram_image *out, engram_error *err)
{
    if (sequence == ENGRAM_MAIN_SEQUENCE && first == 0 && end == context->position)
        return get_whole(context, sequence, out, err);
    llama_memory_seq_cp(context->cache, sequence, ENGRAM_SPARE_SEQUENCE, (llama_pos)first,
                        (llama_pos)end);
    engram_status st = get_whole(context, ENGRAM_SPARE_SEQUENCE, out, err);
    llama_memory_seq_rm(context->cache, ENGRAM_SPARE_SEQUENCE, ALL, ALL);
    return st;
}

engram_status engram_context_get(engram_context *context, size_t first, engram_image *out,
                                 engram_error *err)
{
    return engram_sequence_get(context, ENGRAM_MAIN_SEQUENCE, first, context->position, out, err);
}

static engram_status branch(engram_context *context, const engram_run *runs, size_t first,
                            size_t end, engram_branch_fn *visit, void *user, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    for (size_t i = first; st == ENGRAM_OK && i < end; i++) {
        llama_seq_id sequence = ENGRAM_FIRST_BRANCH + (llama_seq_id)(i - first);
        llama_memory_seq_cp(context->cache, ENGRAM_MAIN_SEQUENCE, sequence, ALL, ALL);
        st = queue(context, runs[i], sequence, false, err);
    }
    if (st == ENGRAM_OK) st = engram_batch_flush(context, err);

    for (size_t i = first; st == ENGRAM_OK && i < end; i++) {
        llama_seq_id sequence = ENGRAM_FIRST_BRANCH + (llama_seq_id)(i - first);
        engram_state state;
        st = engram_sequence_save(context, sequence, context->position,
                                  context->position + runs[i].n_tokens, &state, err);
        llama_memory_seq_rm(context->cache, sequence, ALL, ALL);
        if (st == ENGRAM_OK) st = visit(i, &state, user, err);
        engram_state_free(&state);
    }
    return st;
}

engram_status engram_context_branch(engram_context *context, const engram_run *runs, size_t n,
                                    engram_branch_fn *visit, void *user, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    for (size_t first = 0; st == ENGRAM_OK && first < n; first += context->n_branches)
        st = branch(context, runs, first, engram_min(first + context->n_branches, n), visit, user,
                    err);
    return st;
}
