/* Sequences in a context's cache: extending, saving and restoring them. */
#include "model/context_internal.h"

#include "model/backend.h"

#include <stdlib.h>

enum { SPARE_SEQUENCE = 1, ALL = -1 };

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

engram_status engram_context_restore(engram_context *context, const engram_state *state,
                                     engram_error *err)
{
    engram_context_clear(context, state->first_position + state->n_tokens);
    engram_backend_clear_error();
    if (llama_state_seq_set_data(context->llama, state->bytes, state->size, ENGRAM_MAIN_SEQUENCE) ==
        state->size)
        return ENGRAM_OK;
    engram_context_clear(context, 0);
    return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "llama.cpp refused its own KV: %s",
                       engram_backend_error());
}

/* Copies out a sequence, and ends it unless it is the main one. */
static engram_status take(engram_context *context, llama_seq_id sequence, engram_state *out,
                          engram_error *err)
{
    *out = (engram_state){0};
    size_t size = llama_state_seq_get_size(context->llama, sequence);
    uint8_t *bytes = malloc(size);
    if (bytes) size = llama_state_seq_get_data(context->llama, bytes, size, sequence);
    if (sequence != ENGRAM_MAIN_SEQUENCE) llama_memory_seq_rm(context->cache, sequence, ALL, ALL);
    if (!bytes) return engram_fail_nomem(err);
    return engram_state_parse(out, engram_context_geometry(context), bytes, size, err);
}

engram_status engram_context_save(engram_context *context, size_t first, engram_state *out,
                                  engram_error *err)
{
    if (first == 0) return take(context, ENGRAM_MAIN_SEQUENCE, out, err);
    /* Sequences share cells, so this copies nothing: it only picks out the range. */
    llama_memory_seq_cp(context->cache, ENGRAM_MAIN_SEQUENCE, SPARE_SEQUENCE, (llama_pos)first,
                        ALL);
    return take(context, SPARE_SEQUENCE, out, err);
}

engram_status engram_context_branch(engram_context *context, const engram_run *runs, size_t n,
                                    engram_branch_fn *visit, void *user, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    for (size_t i = 0; st == ENGRAM_OK && i < n; i++) {
        llama_seq_id sequence = SPARE_SEQUENCE + (llama_seq_id)i;
        llama_memory_seq_cp(context->cache, ENGRAM_MAIN_SEQUENCE, sequence, ALL, ALL);
        st = queue(context, runs[i], sequence, false, err);
    }
    if (st == ENGRAM_OK) st = engram_batch_flush(context, err);

    for (size_t i = 0; st == ENGRAM_OK && i < n; i++) {
        llama_seq_id sequence = SPARE_SEQUENCE + (llama_seq_id)i;
        engram_state state;
        llama_memory_seq_rm(context->cache, sequence, 0, (llama_pos)context->position);
        st = take(context, sequence, &state, err);
        if (st == ENGRAM_OK) st = visit(i, &state, user, err);
        engram_state_free(&state);
    }
    return st;
}
