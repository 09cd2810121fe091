/* Spliced passages, against the same ones read in a row. */
#include "with_model.h"

#include "memory/batch.h"
#include "memory/mend.h"
#include "memory/prompt.h"
#include "memory/question.h"
#include "memory/result.h"
#include "memory/search.h"

#include <math.h>
#include <stdlib.h>

enum { N_PASSAGES = 4, N_CELLS = 512 };

typedef struct {
    engram *memory;
    engram_held_list kv;
} shelf;

static engram_status keep(size_t index, const engram_state *state, double cost_ms, void *user,
                          engram_error *err)
{
    (void)cost_ms;
    shelf *s = user;
    return engram_held_make(&s->memory->engine, &engram_codec_f16, state, &s->kv.items[index], err);
}

/* Between the context's keys and those wanted, squared, as far back as a window reaches. */
static double error_of(engram_context *context, const engram_state *want)
{
    engram_state got;
    double sum = 0;
    size_t first = engram_context_window_start(context, want->n_tokens);
    assert_ok(engram_context_save(context, first, &got, &test_error));
    assert_int_equal(first + got.n_tokens, want->n_tokens);
    for (size_t layer = 0; layer < want->geometry->n_layers; layer++) {
        for (size_t token = 0; token < got.n_tokens; token++) {
            const engram_half *a = engram_state_keys(&got, layer, token);
            const engram_half *b = engram_state_keys(want, layer, first + token);
            for (size_t i = 0; i < engram_key_width(&want->geometry->layers[layer]); i++)
                sum += pow(engram_half_to_float(a[i]) - engram_half_to_float(b[i]), 2);
        }
    }
    engram_state_free(&got);
    return sum;
}

/* What share of a splice's error is left by mending, for the samples from `first` on. */
static double error_left(engram *memory, size_t first)
{
    engram_engine *engine = &memory->engine;
    shelf s = {memory};
    engram_buffer tokens[N_PASSAGES] = {0};
    engram_run runs[N_PASSAGES];
    for (size_t i = 0; i < N_PASSAGES; i++) {
        assert_ok(engram_prompt_tokens(engine->model, "", engram_samples[first + i].passage,
                                       SIZE_MAX, &tokens[i], &test_error));
        runs[i] = engram_run_of(&tokens[i]);
    }
    assert_ok(engram_held_list_init(&s.kv, N_PASSAGES, &test_error));
    assert_ok(engram_read_alone(engine, runs, N_PASSAGES, keep, &s, &test_error));
    assert_ok(engram_need_drift(engine, &test_error));

    engram_context *context = NULL;
    engram_state want;
    assert_ok(engram_open_context(engine, ENGRAM_FOR_READING, N_CELLS, &context, &test_error));
    for (size_t i = 0; i < N_PASSAGES; i++)
        assert_ok(engram_context_extend(context, runs[i], false, &test_error));
    assert_ok(engram_context_save(context, 0, &want, &test_error));
    assert_ok(engram_held_restore(engine, context, &engine->opening_kv, &s.kv, &test_error));
    double before = error_of(context, &want);
    assert_ok(engram_restore_mended(engine, context, &s.kv, &test_error));
    double after = error_of(context, &want);

    for (size_t i = 0; i < N_PASSAGES; i++) engram_buffer_free(&tokens[i]);
    engram_held_list_free(&s.kv);
    engram_state_free(&want);
    return after / before;
}

static void a_real_models_drift_holds_for_other_text(void **state)
{
    engram *memory = open_with_model(*state, REAL_MODEL);
    double left = error_left(memory, ENGRAM_N_SAMPLES - N_PASSAGES);
    require(left < 0.85);
    engram_close(memory);
}

/* Random weights have no drift that would hold for other text, so this is the text of the fit. */
static void every_kind_of_cache_is_brought_nearer(void **state)
{
    static const char *const models[] = {"qwen2-yarn.gguf", "phi3.gguf", "mla.gguf", "mrope.gguf",
                                         "gemma4.gguf"};
    require(setenv("XDG_CACHE_HOME", *state, 1) == 0);
    for (size_t i = 0; i < ENGRAM_COUNT(models); i++) {
        engram *memory = open_with_model(test_path(*state, "store"), models[i]);
        double left = error_left(memory, 0);
        if (!(left < 1)) fail_msg("%s: %g of the error is left", models[i], left);
        engram_close(memory);
    }
}

/* With the store's two passages, and the question left out. */
static engram_context *pose(engram_question *q)
{
    engram_context *context = NULL;
    q->result = engram_result_create();
    assert_ok(engram_question_start(q, "boiler", NULL, &test_error));
    assert_ok(engram_find(q->memory, q->text.data, &q->search, q->result, &test_error));
    assert_ok(engram_question_take_hits(q, &test_error));
    assert_int_equal(q->result->n_hits, 2);
    engram_buffer_truncate(&q->closing, 0);
    assert_ok(engram_question_pose(q, &context, &test_error));
    return context;
}

/* How many tokens are missing from the start of the second passage. */
static size_t count_hidden(engram *memory, const char *title, const char *other)
{
    engram_add_options options = {.size = sizeof options, .title = title};
    assert_ok(engram_add_text(memory, "a", "The boiler is old.", &options, NULL, &test_error));
    options.title = other;
    assert_ok(engram_add_text(memory, "b", "The boiler is loud.", &options, NULL, &test_error));
    assert_ok(engram_read(memory, NULL, &test_error));

    engram_question q = {.memory = memory};
    engram_state rest;
    engram_context *context = pose(&q);
    size_t second = q.n_opening + *(const size_t *)q.lengths.data;
    assert_ok(engram_context_save(context, second, &rest, &test_error));
    size_t n_hidden = rest.first_position - second;
    engram_state_free(&rest);
    engram_question_free(&q);
    engram_result_free(q.result);
    return n_hidden;
}

static void only_a_repeated_title_is_hidden(void **state)
{
    require(setenv("XDG_CACHE_HOME", *state, 1) == 0);
    engram *memory = open_with_model(test_path(*state, "store"), "llama.gguf");
    engram_buffer line = {0};
    engram_model_tokenise(memory->engine.model, "The house\n", strlen("The house\n"), SIZE_MAX,
                          &line);
    assert_int_equal(count_hidden(memory, "The house", "The house"), engram_n_tokens(&line));
    assert_int_equal(count_hidden(memory, "The house", "The house next door"), 0);
    assert_int_equal(count_hidden(memory, NULL, NULL), 0);
    engram_buffer_free(&line);
    engram_close(memory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_in_folder(a_real_models_drift_holds_for_other_text), /* before the cache is moved */
        test_in_folder(every_kind_of_cache_is_brought_nearer),
        test_in_folder(only_a_repeated_title_is_hidden),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
