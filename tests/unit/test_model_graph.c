/* Knowing attention in a graph whose nodes are on another device than the cache. */
#include "support.h"

#include "model/graph.h"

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

static void queries_are_found_beside_a_copy_of_the_keys(void **state)
{
    struct ggml_context *graph = *state;
    struct ggml_tensor *queries = ggml_new_tensor_2d(graph, GGML_TYPE_F32, DIM, N_TOKENS);
    struct ggml_tensor *keys = cached(graph, 'k'), *values = cached(graph, 'v');
    const struct ggml_tensor *nodes[] = {
        ggml_mul_mat(graph, keys, queries),
        ggml_mul_mat(graph, copied(graph, keys), queries),
        ggml_flash_attn_ext(graph, queries, keys, values, NULL, 1, 0, 0),
        ggml_flash_attn_ext(graph, queries, copied(graph, keys), values, NULL, 1, 0, 0),
    };
    for (size_t i = 0; i < ENGRAM_COUNT(nodes); i++) {
        size_t depth = 0;
        assert_ptr_equal(engram_node_queries(nodes[i], &depth), queries);
        assert_int_equal(depth, DEPTH);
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(queries_are_found_beside_a_copy_of_the_keys),
        cmocka_unit_test(a_copy_of_values_is_not_taken_for_keys),
    };
    return cmocka_run_group_tests(tests, setup, teardown);
}
