/* The lens, its grinding, and the codes that it makes of values. */
#include "support.h"
#include "synthetic_lens.h"

#include "sketch/grinding.h"
#include "sketch/values.h"

#include <math.h>

enum { N_PASSAGES = 12, N_TOKENS = 9, N_ASKED = 4 };

static const engram_digest key = {{7}};
static engram_lens lens, decoded;

static engram_state passage_of(size_t seed)
{
    engram_state kv;
    assert_ok(synthetic_state(&kv, N_TOKENS, seed % 2, seed));
    return kv;
}

static engram_queries echo_of(size_t passage)
{
    engram_queries queries;
    engram_state kv = passage_of(passage);
    require(synthetic_echo(&kv, N_ASKED, &queries));
    engram_state_free(&kv);
    return queries;
}

/* ---- The lens ---- */

static engram_status decode(const engram_buffer *bytes)
{
    return engram_lens_decode(bytes->data, bytes->size, &key, synthetic_geometry(), &decoded,
                              &test_error);
}

static void load_golden_lens(void)
{
    engram_buffer fresh = {0}, golden = {0};
    synthetic_lens(&lens);
    assert_ok(engram_lens_encode(&lens, &key, &fresh, &test_error));
    test_golden("lens-v1.bin", &fresh, &golden);
    assert_int_equal(fresh.size, golden.size);
    assert_memory_equal(fresh.data, golden.data, golden.size);
    decoded = (engram_lens){0};
    assert_ok(decode(&golden));
    engram_buffer_free(&fresh);
    engram_buffer_free(&golden);
}

static void the_golden_lens_is_still_read(void **state)
{
    (void)state;
    load_golden_lens();
    assert_int_equal(decoded.n_heads, lens.n_heads);
    assert_memory_equal(decoded.heads, lens.heads, sizeof lens.heads);
}

static void a_lens_must_fit_the_model(void **state)
{
    (void)state;
    const struct {
        size_t n_heads, layer, kv_head, dim;
    } misfits[] = {{0, 0, 0, 12}, {1, 2, 0, 12}, {1, 0, 2, 12}, {1, 0, 0, 13}};
    engram_buffer bytes = {0};
    for (size_t i = 0; i < ENGRAM_COUNT(misfits); i++) {
        lens = (engram_lens){misfits[i].n_heads,
                             {{misfits[i].layer, misfits[i].kv_head, misfits[i].dim}}};
        assert_ok(engram_lens_encode(&lens, &key, &bytes, &test_error));
        assert_fails(decode(&bytes), ENGRAM_ERR_CORRUPT, "malformed");
    }
    engram_buffer_free(&bytes);
}

static void a_lens_must_be_whole_and_the_models_own(void **state)
{
    (void)state;
    engram_buffer bytes = {0};
    synthetic_lens(&lens);
    assert_ok(engram_lens_encode(&lens, &(engram_digest){{8}}, &bytes, &test_error));
    assert_fails(decode(&bytes), ENGRAM_ERR_CORRUPT, "another model");

    assert_ok(engram_lens_encode(&lens, &key, &bytes, &test_error));
    engram_buffer_truncate(&bytes, bytes.size - 1);
    assert_fails(decode(&bytes), ENGRAM_ERR_CORRUPT, "checksum");
    assert_ok(engram_seal_finish(&bytes, &test_error));
    assert_fails(decode(&bytes), ENGRAM_ERR_CORRUPT, "malformed");
    engram_buffer_puts(&bytes, "too much");
    assert_ok(engram_seal_finish(&bytes, &test_error));
    assert_fails(decode(&bytes), ENGRAM_ERR_CORRUPT, "malformed");
    engram_buffer_free(&bytes);
}

/* ---- Grinding ---- */

/* Only the first layer's second head echoes the passages. Its first hears other ones. */
static void grind(void)
{
    const engram_layer *shape = &synthetic_geometry()->layers[0];
    engram_grinding *grinding = engram_grinding_create(synthetic_geometry());
    require(grinding);
    for (size_t i = 0; i < N_PASSAGES; i++) {
        engram_state kv = passage_of(i);
        assert_ok(engram_grinding_add_passage(grinding, &kv, &test_error));
        engram_state_free(&kv);
    }
    for (size_t i = 0; i < N_PASSAGES; i++) {
        engram_queries queries = echo_of(i), other = echo_of(i + 1);
        for (size_t at = 0; at < N_ASKED * engram_value_width(shape); at++)
            if (at / shape->value_dim % 2 == 0) queries.values[0][at] = other.values[0][at];
        assert_ok(engram_grinding_add_sentence(grinding, i, &queries, 2, &test_error));
        engram_queries_free(&queries);
        engram_queries_free(&other);
    }
    engram_grinding_choose(grinding, &lens);
    engram_grinding_free(grinding);
}

static void grinding_prefers_the_early_head_that_retrieves(void **state)
{
    (void)state;
    grind();
    assert_int_equal(lens.n_heads, 2);
    assert_true(lens.heads[0].layer == 0 && lens.heads[0].kv_head == 1);
    assert_true(lens.heads[1].layer == 0 && lens.heads[1].kv_head == 0);
}

static void a_ground_lens_whitens_what_it_was_ground_on(void **state)
{
    (void)state;
    enum { N = ENGRAM_LENS_AXES };
    float moments[N][N] = {0}, values[ENGRAM_LENS_MAX_INPUT], seen[N];
    grind();
    for (size_t passage = 0; passage < N_PASSAGES; passage++) {
        engram_state kv = passage_of(passage);
        for (size_t token = 0; token < N_TOKENS; token++) {
            engram_lens_head_extract(lens.heads, &kv, token, values);
            engram_lens_head_project(lens.heads, values, seen);
            for (size_t i = 0; i < N; i++)
                for (size_t j = 0; j < N; j++)
                    moments[i][j] += seen[i] * seen[j] / (N_PASSAGES * N_TOKENS);
        }
        engram_state_free(&kv);
    }
    for (size_t i = 0; i < N; i++)
        for (size_t j = 0; j < N; j++)
            assert_true(fabsf(moments[i][j] - (i == j && i < lens.heads->dim ? 1 : 0)) < 0.03F);
}

/* ---- Codes ---- */

static void encode(size_t passage, engram_buffer *out)
{
    engram_state kv = passage_of(passage);
    assert_ok(engram_values_encode(&decoded, &kv, &(engram_digest){{(uint8_t)passage}}, out,
                                   &test_error));
    engram_state_free(&kv);
}

static engram_status add(engram_token_index *index, size_t passage, const engram_buffer *codes)
{
    return engram_token_index_add(index, &(engram_digest){{(uint8_t)passage}}, codes->data,
                                  codes->size, &test_error);
}

/* The first passage's codes come from a golden file. */
static engram_token_index index_passages(void)
{
    load_golden_lens();
    engram_token_index index = engram_values_index(&decoded);
    engram_buffer fresh = {0}, golden = {0};
    for (size_t i = 0; i < N_PASSAGES; i++) {
        encode(i, &fresh);
        if (i == 0) test_golden("values-v1.bin", &fresh, &golden);
        assert_ok(add(&index, i, i == 0 ? &golden : &fresh));
    }
    engram_buffer_free(&fresh);
    engram_buffer_free(&golden);
    return index;
}

static size_t code_query(size_t passage, const bool *counted, engram_vec_query *out)
{
    engram_queries queries = echo_of(passage);
    size_t n = engram_values_of_query(decoded.heads, decoded.n_heads, synthetic_geometry(),
                                      &queries, counted, out);
    engram_queries_free(&queries);
    return n;
}

static void match(const engram_token_index *index, const engram_vec_query *tokens, float *scores)
{
    engram_targets targets = {index->tables, index->owners.data, index->n_passages};
    require(engram_values_match(&targets, tokens, N_ASKED, 1, scores));
}

static void a_passage_matches_its_own_tokens_and_no_others(void **state)
{
    (void)state;
    engram_token_index index = index_passages();
    for (size_t asked = 0; asked < N_PASSAGES; asked++) {
        engram_vec_query tokens[N_ASKED];
        float scores[N_PASSAGES];
        assert_int_equal(code_query(asked, NULL, tokens), N_ASKED);
        match(&index, tokens, scores);
        for (size_t i = 0; i < N_PASSAGES; i++)
            assert_true(i == asked ? fabsf(scores[i] - 1) < 0.05F
                                   : scores[i] >= 0 && scores[i] < 0.3F);
    }
    engram_token_index_free(&index);
}

static void each_counted_token_has_an_equal_say(void **state)
{
    (void)state;
    engram_token_index index = index_passages();
    engram_vec_query tokens[N_ASKED];
    float scores[N_PASSAGES];
    assert_int_equal(code_query(3, (bool[]){false, true, false, false}, tokens), 1);
    assert_int_equal(code_query(5, (bool[]){true, false, true, true}, tokens + 1), 3);
    match(&index, tokens, scores);
    assert_true(fabsf(scores[3] - 0.25F) < 0.15F && fabsf(scores[5] - 0.75F) < 0.1F);
    engram_token_index_free(&index);
}

static void codes_belong_to_one_lens_and_one_passage(void **state)
{
    (void)state;
    engram_token_index index = index_passages();
    engram_buffer codes = {0};
    encode(1, &codes);
    assert_fails(add(&index, 2, &codes), ENGRAM_ERR_CORRUPT, "other text");

    lens.heads[0].mean[0]++;
    assert_ok(engram_lens_encode(&lens, &key, &codes, &test_error));
    assert_ok(decode(&codes));
    encode(1, &codes);
    assert_fails(add(&index, 1, &codes), ENGRAM_ERR_CORRUPT, "another model");
    assert_int_equal(index.n_passages, N_PASSAGES);
    engram_buffer_free(&codes);
    engram_token_index_free(&index);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_golden_lens_is_still_read),
        cmocka_unit_test(a_lens_must_fit_the_model),
        cmocka_unit_test(a_lens_must_be_whole_and_the_models_own),
        cmocka_unit_test(grinding_prefers_the_early_head_that_retrieves),
        cmocka_unit_test(a_ground_lens_whitens_what_it_was_ground_on),
        cmocka_unit_test(a_passage_matches_its_own_tokens_and_no_others),
        cmocka_unit_test(each_counted_token_has_an_equal_say),
        cmocka_unit_test(codes_belong_to_one_lens_and_one_passage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
