/* Knowing attention in a graph that has been split between devices, or put in another order. */
#include "support.h"

#include "model/graph.h"
#include "model/probe.h"

enum { DIM = 32, N_CELLS = 64, N_TOKENS = 3, DEPTH = 12 };

static int setup(void **state)
{
    *state = ggml_init((struct ggml_init_params){.mem_size = 1 << 16, .no_alloc = true});
    return *state == NULL;
}

static int teardown(void **state)
{
    ggml_free(*state);
    return 0;
}

/* As llama.cpp hands one head of a cache to attention. */
static struct ggml_tensor *cached(struct ggml_context *graph, char side)
{
    struct ggml_tensor *cache = ggml_new_tensor_2d(graph, GGML_TYPE_F16, DIM, N_CELLS);
    ggml_format_name(cache, "cache_%c_l%d", side, DEPTH);
    size_t row = cache->nb[1];
    return ggml_permute(graph, ggml_view_3d(graph, cache, DIM, 1, N_CELLS, row, row, 0), 0, 2, 1,
                        3);
}

/* As ggml's scheduler hands a tensor to another device. */
static struct ggml_tensor *copied(struct ggml_context *graph, const struct ggml_tensor *tensor)
{
    return ggml_format_name(ggml_dup_tensor(graph, tensor), "CUDA0#%s#0", tensor->name);
}

static void assert_queries(const struct ggml_tensor *node, const struct ggml_tensor *queries)
{
    size_t depth = 0;
    assert_ptr_equal(engram_node_queries(node, &depth), queries);
    assert_int_equal(depth, DEPTH);
}

static void queries_are_found_beside_a_copy_of_the_keys(void **state)
{
    struct ggml_context *graph = *state;
    struct ggml_tensor *queries = ggml_new_tensor_2d(graph, GGML_TYPE_F32, DIM, N_TOKENS);
    struct ggml_tensor *keys = cached(graph, 'k'), *values = cached(graph, 'v');
    for (int elsewhere = 0; elsewhere < 2; elsewhere++) {
        struct ggml_tensor *seen = elsewhere ? copied(graph, keys) : keys;
        assert_queries(ggml_mul_mat(graph, seen, queries), queries);
        assert_queries(ggml_flash_attn_ext(graph, queries, seen, values, NULL, 1, 0, 0), queries);
    }
}

/* Under latent attention the values too come from the cache of keys. */
static void a_copy_of_values_is_not_taken_for_keys(void **state)
{
    struct ggml_context *graph = *state;
    struct ggml_tensor *scores = ggml_new_tensor_2d(graph, GGML_TYPE_F32, N_CELLS, N_TOKENS);
    for (const char *side = "kv"; *side; side++) {
        struct ggml_tensor *values = ggml_cont(graph, ggml_transpose(graph, cached(graph, *side)));
        size_t depth = 0;
        assert_null(
            engram_node_queries(ggml_mul_mat(graph, copied(graph, values), scores), &depth));
    }
}

/* Shows the probe one layer: its writes to the caches that `sides` names, and then its attention.
 */
static const engram_geometry *probe_layer(struct ggml_context *graph, const char *sides)
{
    static engram_probe probe;
    probe = (engram_probe){0};
    struct ggml_tensor *rows = ggml_new_tensor_2d(graph, GGML_TYPE_F32, DIM, N_TOKENS);
    struct ggml_tensor *cells = ggml_new_tensor_1d(graph, GGML_TYPE_I64, N_TOKENS);
    for (; *sides; sides++)
        engram_probe_node(&probe,
                          ggml_set_rows(graph, cached(graph, *sides)->view_src, rows, cells));
    engram_probe_node(&probe, ggml_mul_mat(graph, cached(graph, 'k'), rows));
    return engram_probe_geometry(&probe);
}

static void keys_and_values_may_be_written_in_either_order(void **state)
{
    for (int swapped = 0; swapped < 2; swapped++) {
        const engram_geometry *geometry = probe_layer(*state, swapped ? "vk" : "kv");
        require(geometry && geometry->n_layers == 1);
        assert_int_equal(geometry->layers[0].depth, DEPTH);
        assert_int_equal(geometry->layers[0].key_dim, DIM);
        assert_int_equal(geometry->layers[0].value_dim, DIM);
    }
    assert_null(probe_layer(*state, "v"));
    assert_null(probe_layer(*state, "kkv"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(queries_are_found_beside_a_copy_of_the_keys),
        cmocka_unit_test(a_copy_of_values_is_not_taken_for_keys),
        cmocka_unit_test(keys_and_values_may_be_written_in_either_order),
    };
    return cmocka_run_group_tests(tests, setup, teardown);
}
