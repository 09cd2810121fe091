/* For tests that run a model through a handle of their own. */
#ifndef ENGRAM_TESTS_WITH_MODEL_H
#define ENGRAM_TESTS_WITH_MODEL_H

#include "support.h"

#include "base/number.h"
#include "memory/handle.h"
#include "memory/opening.h"
#include "memory/prefix.h"
#include "sketch/survey.h"

#define REAL_MODEL "smollm2-135m"

/* A tiny model's name ends in .gguf. The store is made, and the model loaded. */
static inline engram *open_with_cache(const char *folder, const char *model, const char *cache_type)
{
    bool tiny = strstr(model, ".gguf") != NULL;
    engram_options options = {
        .size = sizeof options,
        .store = folder,
        .model = tiny ? test_tiny_model(model) : model,
        .n_threads = tiny ? 1 : 0,
        .cache_type = cache_type,
    };
    engram *memory = NULL;
    assert_ok(engram_open(&options, &memory, &test_error));
    assert_ok(engram_need_store(memory, true, &test_error));
    assert_ok(engram_need_model(&memory->engine, &test_error));
    return memory;
}

static inline engram *open_with_model(const char *folder, const char *model)
{
    return open_with_cache(folder, model, NULL);
}

static inline engram_context *context_of(engram *memory, engram_purpose purpose, size_t n_cells)
{
    engram_context *context = NULL;
    assert_ok(engram_need_context(&memory->engine, purpose, n_cells, &context, &test_error));
    engram_context_clear(context, 0);
    return context;
}

/* Exactly n tokens of prose, which stay valid until the next call. */
static inline engram_run prose(const engram *memory, size_t n)
{
    static engram_buffer tokens;
    engram_buffer_truncate(&tokens, 0);
    for (size_t i = 0; engram_n_tokens(&tokens) < n; i++) {
        const char *text = engram_samples[i].passage;
        engram_model_tokenise(memory->engine.model, text, strlen(text), SIZE_MAX, &tokens);
    }
    return (engram_run){tokens.data, n};
}

static inline engram_run part_of(engram_run run, size_t first, size_t n)
{
    return (engram_run){run.tokens + first, n};
}

/* Evaluates tokens in the batches that a prefix's are. */
static inline void extend_in_chunks(engram_context *context, engram_run run)
{
    for (size_t at = 0; at < run.n_tokens; at += ENGRAM_CHUNK_TOKENS) {
        size_t n = engram_min(ENGRAM_CHUNK_TOKENS, run.n_tokens - at);
        assert_ok(engram_context_extend(context, part_of(run, at, n), false, &test_error));
    }
}

/* Appends the logits that follow more tokens. */
static inline void predict(engram *memory, engram_context *context, engram_run run,
                           engram_buffer *logits)
{
    assert_ok(engram_context_extend(context, run, true, &test_error));
    engram_buffer_put(logits, engram_context_logits(context),
                      engram_model_n_vocab(memory->engine.model) * sizeof(float));
}

/* Returns how many tokens came from the store. */
static inline size_t restore_prefix(engram *memory, engram_run tokens, engram_context *context)
{
    engram_prefix prefix;
    assert_ok(engram_prefix_obtain(&memory->engine, context, tokens, 0, &prefix, &test_error));
    assert_ok(
        engram_prefix_restore(&memory->engine, &prefix, prefix.n_chunks, context, &test_error));
    size_t n_restored = prefix.n_restored;
    engram_prefix_free(&prefix);
    return n_restored;
}

#endif
