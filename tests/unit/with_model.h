/* For tests that run a model through a handle of their own. */
#ifndef ENGRAM_TESTS_WITH_MODEL_H
#define ENGRAM_TESTS_WITH_MODEL_H

#include "support.h"

#include "memory/handle.h"
#include "sketch/survey.h"

#define REAL_MODEL "smollm2-135m"

/* A tiny model's name ends in .gguf. The store is made, and the model loaded. */
static inline engram *open_with_model(const char *folder, const char *model)
{
    bool tiny = strstr(model, ".gguf") != NULL;
    engram_options options = {
        .size = sizeof options,
        .store = folder,
        .model = tiny ? test_tiny_model(model) : model,
        .n_threads = tiny ? 1 : 0,
    };
    engram *memory = NULL;
    assert_ok(engram_open(&options, &memory, &test_error));
    assert_ok(engram_need_store(memory, true, &test_error));
    assert_ok(engram_need_model(&memory->engine, &test_error));
    return memory;
}

static inline engram_context *context_of(engram *memory, engram_purpose purpose, size_t n_cells)
{
    engram_context *context = NULL;
    assert_ok(engram_need_kv_context(&memory->engine, purpose, n_cells, &context, &test_error));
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

#endif
