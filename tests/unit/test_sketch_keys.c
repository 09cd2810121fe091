#include "support.h"
#include "synthetic.h"

#include "sketch/keys.h"
#include "sketch/survey.h"

enum { N_PASSAGES = 12, N_TOKENS = 9, N_ASKED = 4 };

/* In the synthetic geometry, query head 3 of layer 0 attends to KV head 1. */
enum { LAYER = 0, HEAD = 3, KV_HEAD = 1 };

static const engram_digest maker = {{7}};

static engram_digest name_of(size_t passage)
{
    return (engram_digest){{(uint8_t)passage}};
}

/* One head looks for some of a passage's keys, and all the others at random. */
static engram_queries queries_for(size_t passage)
{
    const engram_geometry *geometry = synthetic_geometry();
    engram_queries queries = {.n_tokens = N_ASKED};
    uint64_t seed = 1000 + passage;
    for (size_t layer = 0; layer < geometry->n_layers; layer++) {
        require(engram_queries_want(&queries, geometry, layer));
        for (size_t i = 0;
             i < N_ASKED * geometry->layers[layer].n_heads * geometry->layers[layer].key_dim; i++)
            queries.layers[layer][i] = synthetic_number(&seed);
    }

    const engram_layer *shape = &geometry->layers[LAYER];
    engram_state kv;
    engram_rotor undo;
    assert_ok(synthetic_state(&kv, N_TOKENS, false, passage));
    require(engram_rotor_init(&undo, geometry, 0, N_TOKENS, ENGRAM_ROPE_UNDO));
    for (size_t token = 0; token < N_ASKED; token++) {
        float *query = queries.layers[LAYER] + (token * shape->n_heads + HEAD) * shape->key_dim;
        const engram_half *key =
            engram_state_keys(&kv, LAYER, 2 * token) + KV_HEAD * shape->key_dim;
        for (size_t i = 0; i < shape->key_dim; i++) query[i] = 2 * engram_half_to_float(key[i]);
        engram_rotor_turn(&undo, LAYER, 2 * token, query);
    }
    engram_rotor_free(&undo);
    engram_state_free(&kv);
    return queries;
}

static engram_profile run_survey(void)
{
    engram_survey *survey = engram_survey_create(synthetic_geometry());
    require(survey);
    for (size_t i = 0; i < N_PASSAGES; i++) {
        engram_state kv;
        assert_ok(synthetic_state(&kv, N_TOKENS, false, i));
        assert_ok(engram_survey_add_passage(survey, &kv, &test_error));
        engram_state_free(&kv);
    }
    for (size_t i = 0; i < N_PASSAGES; i++) {
        engram_queries queries = queries_for(i);
        assert_ok(engram_survey_add_sentence(survey, i, &queries, 2, &test_error));
        engram_queries_free(&queries);
    }
    engram_profile profile = {.splices = true};
    engram_survey_choose(survey, &profile);
    engram_survey_free(survey);
    return profile;
}

static void assert_planted_head_is_first(const engram_profile *profile)
{
    assert_int_equal(profile->n_queries, ENGRAM_RETRIEVAL_HEADS);
    assert_int_equal(profile->queries[0].head, HEAD);
    assert_int_equal(profile->keys[profile->queries[0].key].layer, LAYER);
    assert_int_equal(profile->keys[profile->queries[0].key].kv_head, KV_HEAD);
}

static void the_survey_finds_the_head_that_retrieves(void **state)
{
    (void)state;
    engram_profile profile = run_survey();
    assert_planted_head_is_first(&profile);
}

static void search_keys_keep_the_slow_dimensions(void **state)
{
    (void)state;
    engram_key_head head;
    engram_key_head_init(&head, synthetic_geometry(), 1, 0);
    assert_int_equal(head.quantiser.dim, 32); /* 28 that are not turned, and two slow pairs */
    assert_memory_equal(head.dims + 27, ((uint16_t[]){35, 3, 7, 2, 6}), 5 * sizeof(uint16_t));
}

static void encode_keys(const engram_profile *profile, size_t passage, engram_buffer *out)
{
    engram_state kv;
    engram_digest name = name_of(passage);
    assert_ok(synthetic_state(&kv, N_TOKENS, false, passage));
    assert_ok(engram_keys_encode(profile, &kv, &name, out, &test_error));
    engram_state_free(&kv);
}

static size_t most_attended(const engram_token_index *index, const engram_profile *profile,
                            size_t passage)
{
    float scores[N_PASSAGES];
    engram_queries queries = queries_for(passage);
    assert_ok(engram_keys_attend(index, profile, synthetic_geometry(), &queries, 1, scores, NULL,
                                 &test_error));
    engram_queries_free(&queries);
    size_t best = 0;
    for (size_t i = 0; i < N_PASSAGES; i++) best = scores[i] > scores[best] ? i : best;
    return best;
}

/* The first passage's keys come from a golden file, and must be found among fresh ones. */
static void golden_keys_are_still_found(void **state)
{
    (void)state;
    engram_profile profile = run_survey();
    engram_buffer fresh = {0}, golden = {0};
    assert_ok(engram_profile_encode(&profile, &maker, &fresh, &test_error));
    test_golden("profile-v1.bin", &fresh, &golden);
    assert_ok(engram_profile_decode(golden.data, golden.size, &maker, synthetic_geometry(),
                                    &profile, &test_error));
    assert_planted_head_is_first(&profile);
    profile.n_queries = 1;

    engram_token_index index = engram_keys_index(&profile);
    engram_buffer_free(&golden);
    for (size_t i = 0; i < N_PASSAGES; i++) {
        engram_digest name = name_of(i), wrong = name_of(i + 1);
        encode_keys(&profile, i, &fresh);
        if (i == 0) test_golden("keys-v1.bin", &fresh, &golden);
        const engram_buffer *keys = i == 0 ? &golden : &fresh;
        assert_fails(engram_token_index_add(&index, &wrong, keys->data, keys->size, &test_error),
                     ENGRAM_ERR_CORRUPT, "other text");
        assert_ok(engram_token_index_add(&index, &name, keys->data, keys->size, &test_error));
    }
    for (size_t i = 0; i < N_PASSAGES; i++) assert_int_equal(most_attended(&index, &profile, i), i);
    engram_token_index_free(&index);
    engram_buffer_free(&fresh);
    engram_buffer_free(&golden);
}

static void a_profile_must_fit_the_model(void **state)
{
    (void)state;
    engram_profile profile = run_survey();
    engram_buffer bytes = {0};
    engram_geometry smaller = *synthetic_geometry();
    smaller.layers[LAYER].n_heads = HEAD;
    assert_ok(engram_profile_encode(&profile, &maker, &bytes, &test_error));
    assert_fails(
        engram_profile_decode(bytes.data, bytes.size, &maker, &smaller, &profile, &test_error),
        ENGRAM_ERR_CORRUPT, "malformed");
    engram_buffer_free(&bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_survey_finds_the_head_that_retrieves),
        cmocka_unit_test(search_keys_keep_the_slow_dimensions),
        cmocka_unit_test(golden_keys_are_still_found),
        cmocka_unit_test(a_profile_must_fit_the_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
