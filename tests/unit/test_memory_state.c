/* Engram's reading of llama.cpp's states, against llama.cpp itself. */
#include "with_model.h"

#include "memory/selftest.h"

#include <math.h>

static const char *const models[] = {"llama.gguf", "llama3.gguf", "qwen2-yarn.gguf", REAL_MODEL};
static const engram_digest key = {{1}};

static engram_state evaluate(engram_context *context, size_t position, engram_run run)
{
    engram_state state;
    engram_context_clear(context, position);
    assert_ok(engram_context_extend(context, run, false, &test_error));
    assert_ok(engram_context_save(context, position, &state, &test_error));
    return state;
}

/* Through a stored format and back, to position 0. */
static engram_state rewrite(const engram_codec *codec, const engram_state *state)
{
    engram_buffer bytes = {0};
    engram_piece piece;
    engram_state again;
    assert_ok(engram_piece_encode(codec, state, &key, &bytes, &test_error));
    assert_ok(engram_piece_open(codec, state->geometry, &key, bytes.data, bytes.size, &piece,
                                &test_error));
    assert_ok(engram_splice(&piece, 1, state->geometry, state->transposed, 2, &again, &test_error));
    engram_buffer_free(&bytes);
    return again;
}

static void rewriting_a_live_state_is_byte_exact(void **folder)
{
    for (size_t i = 0; i < 2 * ENGRAM_COUNT(models); i++) {
        engram *memory = open_with_model(*folder, models[i / 2]);
        engram_context *context = context_of(memory, (engram_purpose)(i % 2), 64);
        engram_state live = evaluate(context, 0, prose(memory, 21));
        engram_state again = rewrite(&engram_codec_exact, &live);
        assert_int_equal(live.transposed, engram_context_transposed(context));
        assert_int_equal(again.size, live.size);
        assert_memory_equal(again.bytes, live.bytes, live.size);
        engram_state_free(&live);
        engram_state_free(&again);
        engram_close(memory);
    }
}

/* Of one layer's keys: the length of the difference, as a share of the keys' own. */
static double distance(const engram_state *a, const engram_state *b, size_t layer)
{
    double difference = 0, energy = 0;
    for (size_t token = 0; token < a->n_tokens; token++) {
        for (size_t i = 0; i < engram_key_width(&a->geometry->layers[layer]); i++) {
            double x = engram_half_to_float(engram_state_keys(a, layer, token)[i]);
            difference += pow(x - engram_half_to_float(engram_state_keys(b, layer, token)[i]), 2);
            energy += x * x;
        }
    }
    return sqrt(difference / energy);
}

/* The first layer's keys depend on nothing but token and position, so only int8 comes between. */
static void moved_keys_match_llamas_own(void **folder)
{
    for (size_t i = 0; i < ENGRAM_COUNT(models); i++) {
        engram *memory = open_with_model(*folder, models[i]);
        engram_context *context = context_of(memory, ENGRAM_FOR_READING, 64);
        engram_state here = evaluate(context, 0, prose(memory, 24));
        engram_state there = evaluate(context, 1500, prose(memory, 24));
        engram_state moved = rewrite(&engram_codec_int8, &there);
        assert_true(distance(&here, &there, 0) > 0.3);
        assert_true(distance(&here, &moved, 0) < 0.015);
        assert_true(distance(&here, &moved, here.geometry->n_layers - 1) < 0.08);
        engram_state_free(&here);
        engram_state_free(&there);
        engram_state_free(&moved);
        engram_close(memory);
    }
}

typedef struct {
    engram_state alone[3];
    size_t n_seen;
} expected;

static engram_status compare_branch(size_t index, const engram_state *state, void *user,
                                    engram_error *err)
{
    (void)err;
    expected *e = user;
    assert_int_equal(index, e->n_seen++);
    assert_int_equal(state->first_position, e->alone[index].first_position);
    assert_int_equal(state->n_tokens, e->alone[index].n_tokens);
    assert_true(distance(&e->alone[index], state, state->geometry->n_layers - 1) < 0.01);
    return ENGRAM_OK;
}

static void passages_in_a_batch_do_not_see_each_other(void **folder)
{
    engram *memory = open_with_model(*folder, "llama.gguf");
    engram_context *context = context_of(memory, ENGRAM_FOR_READING, 1024);
    engram_run all = prose(memory, 700);
    engram_run runs[] = {part_of(all, 10, 90), part_of(all, 100, 1), part_of(all, 101, 599)};
    expected e = {0};
    assert_ok(engram_context_extend(context, part_of(all, 0, 10), false, &test_error));
    for (size_t i = 0; i < ENGRAM_COUNT(runs); i++) {
        assert_ok(engram_context_extend(context, runs[i], false, &test_error));
        assert_ok(engram_context_save(context, 10, &e.alone[i], &test_error));
        engram_context_rewind(context, 10);
    }
    assert_ok(
        engram_context_branch(context, runs, ENGRAM_COUNT(runs), compare_branch, &e, &test_error));
    assert_int_equal(e.n_seen, ENGRAM_COUNT(runs));
    for (size_t i = 0; i < ENGRAM_COUNT(runs); i++) engram_state_free(&e.alone[i]);
    engram_close(memory);
}

/* Each step has a new handle, as a new process would. The prefix is stored in two goes. */
static void a_restored_prefix_gives_identical_logits(void **folder)
{
    enum { N = ENGRAM_CHUNK_TOKENS + 20, N_QUESTION = 9, N_CELLS = 512 };
    const size_t lengths[] = {ENGRAM_CHUNK_TOKENS, N, N},
                 n_restored[] = {0, ENGRAM_CHUNK_TOKENS, N};
    for (size_t i = 0; i < ENGRAM_COUNT(models); i++) {
        engram_buffer want = {0}, got = {0};
        engram *memory = open_with_model(*folder, models[i]);
        engram_context *context = context_of(memory, ENGRAM_FOR_PREFILL, N_CELLS);
        engram_run all = prose(memory, N + N_QUESTION);
        extend_in_chunks(context, part_of(all, 0, N));
        predict(memory, context, part_of(all, N, N_QUESTION), &want);

        for (size_t step = 0; step < ENGRAM_COUNT(lengths); step++) {
            engram_close(memory);
            memory = open_with_model(*folder, models[i]);
            context = context_of(memory, ENGRAM_FOR_PREFILL, N_CELLS);
            assert_int_equal(restore_prefix(memory, part_of(all, 0, lengths[step]), context),
                             n_restored[step]);
        }
        predict(memory, context, part_of(all, N, N_QUESTION), &got);
        assert_memory_equal(got.data, want.data, want.size);
        engram_buffer_free(&want);
        engram_buffer_free(&got);
        engram_close(memory);
    }
}

static double splice_divergence(const char *folder, const char *model)
{
    engram *memory = open_with_model(folder, model);
    double divergence = 0;
    assert_ok(engram_measure_splice(&memory->engine, &divergence, &test_error));
    print_message("%s: %g nats\n", model, divergence);
    engram_close(memory);
    return divergence;
}

static void the_self_test_tells_which_models_splice(void **folder)
{
    for (size_t i = 0; i < ENGRAM_COUNT(models); i++)
        assert_true(splice_divergence(*folder, models[i]) < ENGRAM_MAX_DIVERGENCE / 5);
    assert_true(splice_divergence(*folder, "gpt2.gguf") > ENGRAM_MAX_DIVERGENCE);
}

/* The same query must be caught whichever way the context attends, and across batches. */
static void queries_are_caught_with_rope_undone(void **folder)
{
    enum { N = 200 };
    engram *memory = open_with_model(*folder, "qwen2-yarn.gguf");
    engram_token same[N];
    for (size_t i = 0; i < N; i++) same[i] = prose(memory, 1).tokens[0];
    for (int purpose = 0; purpose < 2; purpose++) {
        engram_context *context = context_of(memory, (engram_purpose)purpose, 256);
        const engram_geometry *geometry = engram_context_geometry(context);
        engram_queries queries = {.n_tokens = N};
        require(engram_queries_want(&queries, geometry, 0));
        assert_ok(engram_context_queries(context, same, &queries, &test_error));
        assert_int_equal(engram_context_position(context), 0);

        size_t width = geometry->layers[0].n_heads * geometry->layers[0].key_dim;
        assert_true(queries.layers[0][0] != 0);
        for (size_t i = width; i < N * width; i++)
            assert_true(fabsf(queries.layers[0][i] - queries.layers[0][i % width]) < 0.01F);
        engram_queries_free(&queries);
    }
    engram_close(memory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_in_folder(rewriting_a_live_state_is_byte_exact),
        test_in_folder(moved_keys_match_llamas_own),
        test_in_folder(passages_in_a_batch_do_not_see_each_other),
        test_in_folder(a_restored_prefix_gives_identical_logits),
        test_in_folder(the_self_test_tells_which_models_splice),
        test_in_folder(queries_are_caught_with_rope_undone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
