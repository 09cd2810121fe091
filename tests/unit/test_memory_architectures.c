/* Every architecture and type of cache, against a direct run of llama.cpp. */
#include "with_model.h"

#include "memory/selftest.h"
#include "model/numbers.h"

#include <math.h>

typedef enum { NEITHER, SEARCHES, SPLICES } ability;

typedef struct {
    const char *file;
    ability can;
    size_t n_full, n_sliding, n_recurrent; /* layers that have a cache of their own */
} architecture;

static const architecture architectures[] = {
    {"llama.gguf", SPLICES, 2},
    {"llama3.gguf", SPLICES, 2},
    {"mistral.gguf", SPLICES, 2},
    {"qwen2.gguf", SPLICES, 2},
    {"qwen2-yarn.gguf", SPLICES, 2},
    {"qwen3.gguf", SPLICES, 2},
    {"phi3.gguf", SPLICES, 2},
    {"smollm3.gguf", SPLICES, 4},
    {"moe.gguf", SPLICES, 2},
    {"mla.gguf", SPLICES, 2},
    {"mrope.gguf", SPLICES, 2},
    {"gemma2.gguf", SPLICES, 2, 2},
    {"gemma3.gguf", SPLICES, 1, 1},
    {"gemma4.gguf", SPLICES, 2, 2},
    {"hybrid.gguf", SEARCHES, 2, 0, 2},
    {"hybrid-mamba.gguf", SEARCHES, 2, 0, 2},
    {"hybrid-window.gguf", SEARCHES, 0, 2, 2},
    {"mamba.gguf", NEITHER, 0, 0, 2},
    {"rwkv.gguf", NEITHER, 0, 0, 2},
    {"gpt2.gguf", NEITHER, 2},
};

typedef struct {
    const char *type;
    engram_purpose purpose; /* on a CPU, answering is without flash attention where it can be */
    double rounding;        /* of a row, as a share of its length */
} cache;

static const cache caches[] = {
    {"f16", ENGRAM_FOR_PREFILL, 0.02},    {"f16", ENGRAM_FOR_ANSWERING, 0.02},
    {"bf16", ENGRAM_FOR_PREFILL, 0.02},   {"bf16", ENGRAM_FOR_ANSWERING, 0.02},
    {"q8_0", ENGRAM_FOR_ANSWERING, 0.03}, {"q4_0", ENGRAM_FOR_ANSWERING, 0.15},
};

enum { N_CELLS = 512, N_QUESTION = 9 };

static void expect_below(double value, double limit, const architecture *a, const char *what)
{
    if (!(value < limit)) fail_msg("%s, %s: %g is not below %g", a->file, what, value, limit);
}

/* Frees `got`. */
static double divergence(const engram_buffer *want, engram_buffer *got)
{
    const float *p = want->data, *q = got->data;
    double p_total = 0, q_total = 0, sum = 0;
    for (size_t i = 0; i < want->size / sizeof *p; i++) {
        p_total += exp((double)p[i]);
        q_total += exp((double)q[i]);
        sum += exp((double)p[i]) * (p[i] - q[i]);
    }
    engram_buffer_free(got);
    return sum / p_total + log(q_total / p_total);
}

static void the_probe_and_the_self_tests_know_it(void **state)
{
    const architecture *a = *state;
    void *folder = NULL;
    require(test_folder_setup(&folder) == 0);
    engram *memory = open_with_model(folder, a->file);
    engram_engine *engine = &memory->engine;
    const engram_bank *banks =
        engram_context_pattern(context_of(memory, ENGRAM_FOR_READING, N_CELLS))->banks;
    assert_int_equal(banks[ENGRAM_FULL].shape.n_layers, a->n_full);
    assert_int_equal(banks[ENGRAM_WINDOW].shape.n_layers, a->n_sliding);
    assert_int_equal(banks[ENGRAM_RECURRENT].shape.n_layers, a->n_recurrent);
    assert_int_equal(engine->has_geometry, a->n_full + a->n_sliding > 0);

    bool splices = false, searches = false;
    if (engine->has_geometry) {
        assert_ok(engram_test_splicing(engine, &splices, &test_error));
        assert_ok(engram_test_searching(engine, &searches, &test_error));
    }
    assert_int_equal(splices, a->can == SPLICES);
    assert_int_equal(searches, a->can != NEITHER);
    engram_close(memory);
    test_folder_teardown(&folder);
}

/* A long prefix is stored in two goes. A short one is computed in the context that it is for. */
static void check_prefix(const char *folder, const architecture *a, const cache *c)
{
    bool is_long = c->purpose == ENGRAM_FOR_PREFILL;
    size_t n = is_long ? ENGRAM_CHUNK_TOKENS + 40 : 150;
    engram_buffer want = {0}, got = {0};
    engram *memory = open_with_cache(folder, a->file, c->type);
    engram_context *context = context_of(memory, c->purpose, N_CELLS);
    engram_run all = prose(memory, n + N_QUESTION), question = part_of(all, n, N_QUESTION);
    extend_in_chunks(context, part_of(all, 0, n));
    predict(memory, context, question, &want);

    engram_context_clear(context, 0);
    predict(memory, context, question, &got);
    expect_below(0.05, divergence(&want, &got), a, "forgetting it all");
    if (is_long) restore_prefix(memory, part_of(all, 0, n - 10), context);
    assert_int_equal(restore_prefix(memory, part_of(all, 0, n), context),
                     is_long ? ENGRAM_CHUNK_TOKENS : 0);
    engram_close(memory);

    memory = open_with_cache(folder, a->file, c->type);
    context = context_of(memory, c->purpose, N_CELLS);
    assert_int_equal(restore_prefix(memory, part_of(all, 0, n), context), n);
    predict(memory, context, question, &got);
    /* A window comes back to other cells, so its sums are taken in another order. */
    if (a->n_sliding == 0) assert_memory_equal(got.data, want.data, want.size);
    expect_below(divergence(&want, &got), c->rounding * c->rounding, a, c->type);
    engram_buffer_free(&want);
    engram_close(memory);
}

/* Reads far from the start, and restores at position 0. */
static void move(engram *memory, engram_run run, engram_context *to)
{
    enum { FAR = 1500 };
    engram_context *from = context_of(memory, ENGRAM_FOR_READING, N_CELLS);
    engram_state state;
    engram_held held = {0};
    engram_context_clear(from, FAR);
    assert_ok(engram_context_extend(from, run, false, &test_error));
    assert_ok(engram_context_save(from, FAR, &state, &test_error));
    assert_ok(engram_held_make(&memory->engine, &engram_codec_int8, &state, &held, &test_error));
    assert_ok(
        engram_held_restore(&memory->engine, to, &(engram_held_list){&held, 1}, NULL, &test_error));
    engram_buffer_free(&held.made);
    engram_state_free(&state);
}

/* The first layer's rows depend on nothing but token and position. */
static double first_layers_distance(const engram_geometry *geometry, engram_image images[2])
{
    engram_bank_kind kind = geometry->layers[0].sliding ? ENGRAM_WINDOW : ENGRAM_FULL;
    double distance = 0;
    images[0].banks[kind].shape.n_layers = images[1].banks[kind].shape.n_layers = 1;
    require(engram_bank_distance(&images[0].banks[kind], &images[1].banks[kind], &distance));
    engram_image_free(&images[0]);
    engram_image_free(&images[1]);
    return distance;
}

/* A cache of few bits strays from f16 by itself, and moving must not add much to that. */
static void check_move(const char *folder, const architecture *a, const cache *c)
{
    enum { N = 150 };
    engram_buffer want = {0}, got = {0};
    engram_image images[2];
    engram *memory = open_with_cache(folder, a->file, c->type);
    engram_run all = prose(memory, N + N_QUESTION), question = part_of(all, N, N_QUESTION);
    predict(memory, context_of(memory, ENGRAM_FOR_READING, N_CELLS), all, &want);

    engram_context *context = context_of(memory, c->purpose, N_CELLS);
    extend_in_chunks(context, part_of(all, 0, N));
    assert_ok(engram_context_get(context, 0, &images[0], &test_error));
    predict(memory, context, question, &got);
    double by_itself = divergence(&want, &got);

    move(memory, part_of(all, 0, N), context);
    assert_ok(engram_context_get(context, 0, &images[1], &test_error));
    predict(memory, context, question, &got);
    expect_below(divergence(&want, &got), 0.01 + 4 * by_itself, a, c->type);
    expect_below(first_layers_distance(&memory->engine.geometry, images), c->rounding, a, c->type);
    engram_buffer_free(&want);
    engram_close(memory);
}

static void catch_queries(engram *memory, engram_purpose purpose, size_t start, engram_run run,
                          engram_queries *out)
{
    engram_context *context = context_of(memory, purpose, N_CELLS);
    const engram_geometry *geometry = &memory->engine.geometry;
    *out = (engram_queries){.n_tokens = run.n_tokens};
    require(engram_queries_want(out, geometry, 0) && engram_queries_want_values(out, geometry, 0) &&
            engram_queries_want(out, geometry, geometry->n_layers - 1));
    engram_context_clear(context, start);
    assert_ok(engram_context_queries(context, run.tokens, out, &test_error));
}

static double distance(const float *want, const float *got, size_t n)
{
    double difference = 0, energy = 0;
    for (size_t i = 0; i < n; i++) {
        difference += pow(want[i] - got[i], 2);
        energy += pow(want[i], 2);
    }
    return sqrt(difference / energy);
}

/* Neither the position nor the cache shows in what a search is given. */
static void check_queries(const char *folder, const architecture *a, const cache *c)
{
    enum { N = 20 };
    engram_queries want, got;
    engram *memory = open_with_cache(folder, a->file, c->type);
    catch_queries(memory, ENGRAM_FOR_READING, 0, prose(memory, N), &want);
    catch_queries(memory, c->purpose, 700, prose(memory, N), &got);
    const engram_geometry *geometry = &memory->engine.geometry;
    size_t last = geometry->n_layers - 1;
    const engram_layer *first = geometry->layers, *deepest = first + last;
    expect_below(distance(want.layers[0], got.layers[0], N * first->n_heads * first->key_dim), 0.01,
                 a, c->type);
    expect_below(distance(want.values[0], got.values[0], N * engram_content_width(first)), 0.01, a,
                 c->type);
    expect_below(
        distance(want.layers[last], got.layers[last], N * deepest->n_heads * deepest->key_dim),
        3 * c->rounding, a, c->type);
    engram_queries_free(&want);
    engram_queries_free(&got);
    engram_close(memory);
}

static void its_kv_comes_back_in_every_cache(void **state)
{
    const architecture *a = *state;
    for (const cache *c = caches; c < caches + ENGRAM_COUNT(caches); c++) {
        void *folder = NULL;
        require(test_folder_setup(&folder) == 0);
        check_prefix(folder, a, c);
        if (a->can == SPLICES) check_move(folder, a, c);
        if (a->can != NEITHER) check_queries(folder, a, c);
        test_folder_teardown(&folder);
    }
}

int main(void)
{
    int n_failed = 0;
    for (size_t i = 0; i < ENGRAM_COUNT(architectures); i++) {
        void *a = (void *)&architectures[i];
        const struct CMUnitTest tests[] = {
            cmocka_unit_test_prestate(the_probe_and_the_self_tests_know_it, a),
            cmocka_unit_test_prestate(its_kv_comes_back_in_every_cache, a),
        };
        print_message("%s\n", architectures[i].file);
        n_failed += cmocka_run_group_tests_name(architectures[i].file, tests, NULL, NULL);
    }
    return n_failed;
}
