/* The three ways to a tap's mean must agree: the compute graph, a saved state and a query's pass.
 */
#include "with_model.h"

#include "memory/prefix.h"
#include "model/pool.h"
#include "sketch/linear.h"

#include <math.h>
#include <stdlib.h>

enum { WIDTH = 64, N_TOKENS = ENGRAM_MAX_BATCH + 88 };

static void assert_close(const float *got, const float *want, size_t n, float tolerance)
{
    float square = 0, error = 0;
    for (size_t i = 0; i < n; i++) {
        square += want[i] * want[i];
        error += (got[i] - want[i]) * (got[i] - want[i]);
    }
    require(square > 0 && sqrtf(error / square) < tolerance);
}

static void pool(engram_context *context, engram_run run, size_t end, const engram_tap *tap,
                 float *mean)
{
    engram_context_clear(context, 0);
    assert_ok(engram_context_pool(context, run, (engram_spans){(const size_t[]){0, end}, 1}, tap,
                                  mean, &test_error));
}

static void the_graph_gives_what_the_cache_holds(void **folder)
{
    engram *memory = open_with_model(*folder, "llama.gguf");
    engram_run run = prose(memory, N_TOKENS);
    for (engram_purpose p = ENGRAM_FOR_READING; p <= ENGRAM_FOR_ANSWERING; p++) {
        engram_context *context = context_of(memory, p, N_TOKENS);
        engram_caches seen, known;
        engram_state state;
        assert_ok(engram_context_extend(context, run, false, &test_error));
        assert_ok(engram_context_save(context, 0, &state, &test_error));
        assert_ok(engram_context_caches(context, &seen, &test_error));
        engram_caches_of(&memory->engine.geometry, &known);
        assert_memory_equal(seen.widths, known.widths, sizeof known.widths);

        for (engram_side side = ENGRAM_KEYS; side <= ENGRAM_VALUES; side++) {
            engram_tap tap = {.side = side};
            float got[2 * WIDTH], want[2 * WIDTH];
            engram_tap_add(&tap, &known, 1);
            engram_tap_add(&tap, &known, 0);
            require(engram_tap_state(&tap, &state, want));
            pool(context, run, N_TOKENS, &tap, got);
            assert_close(got, want, tap.width, 0.01F);
        }
        engram_state_free(&state);
    }
    engram_close(memory);
}

/* The first layer's values depend on their own token alone, which gives an oracle. */
static void tokens_that_left_the_window_still_count(void **folder)
{
    engram *memory = open_with_model(*folder, "gemma3.gguf");
    engram_context *context = NULL;
    engram_caches caches;
    assert_ok(
        engram_need_context(&memory->engine, ENGRAM_FOR_READING, N_TOKENS, &context, &test_error));
    assert_ok(engram_context_caches(context, &caches, &test_error));
    require(caches.n_layers == 2 && caches.sliding[0] && !caches.sliding[1]);

    engram_run run = prose(memory, N_TOKENS);
    engram_tap tap = {.side = ENGRAM_VALUES};
    float got[WIDTH], want[WIDTH] = {0};
    engram_tap_add(&tap, &caches, 0);
    for (size_t i = 0; i < N_TOKENS; i++) {
        pool(context, part_of(run, i, 1), 1, &tap, got);
        engram_vector_add(want, 1.0F / N_TOKENS, got, WIDTH);
    }
    pool(context, run, N_TOKENS, &tap, got);
    assert_close(got, want, WIDTH, 0.01F);
    engram_close(memory);
}

static void take_with_queries(engram_engine *engine, const char *text, engram_vector_query *out)
{
    engram_buffer tokens = {0};
    engram_context *context = NULL;
    engram_model_tokenise(engine->model, text, strlen(text), SIZE_MAX, &tokens);
    engram_queries queries = {.n_tokens = engram_n_tokens(&tokens)};
    assert_ok(
        engram_open_context(engine, ENGRAM_FOR_ANSWERING, queries.n_tokens, &context, &test_error));
    assert_ok(engram_prints_want(engine, &queries, &test_error));
    assert_ok(engram_context_queries(context, tokens.data, &queries, &test_error));
    assert_ok(engram_prints_of_queries(engine, &queries, out, &test_error));
    engram_queries_free(&queries);
    engram_buffer_free(&tokens);
}

static void a_searchs_own_pass_gives_the_same_fingerprint(void **folder)
{
    const char *text = engram_samples[0].sentence;
    engram_vector_query alone = {0}, in_passing = {0};
    engram *memory = open_with_model(*folder, "llama.gguf");
    take_with_queries(&memory->engine, text, &in_passing);
    assert_null(in_passing.vector);
    assert_ok(engram_add_text(memory, "a", engram_samples[0].passage, NULL, NULL, &test_error));
    assert_ok(engram_read(memory, NULL, &test_error));
    engram_close(memory);

    memory = open_with_model(*folder, "llama.gguf");
    take_with_queries(&memory->engine, text, &in_passing);
    assert_ok(engram_prints_of_text(memory, text, &alone, &test_error));
    require(in_passing.vector && in_passing.source.reader == alone.source.reader);
    assert_close(in_passing.vector, alone.vector, alone.source.space.dim, 0.01F);
    free(alone.vector);
    free(in_passing.vector);
    engram_close(memory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_in_folder(the_graph_gives_what_the_cache_holds),
        test_in_folder(tokens_that_left_the_window_still_count),
        test_in_folder(a_searchs_own_pass_gives_the_same_fingerprint),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
