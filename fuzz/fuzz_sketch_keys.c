#include "sealed.h"

#include "../tests/unit/synthetic.h"
#include "sketch/keys.h"

#include <math.h>

static const engram_digest nothing;

/* Searches the keys, if they are a passage's, beside a passage that is sound. */
static void search(const engram_profile *profile, const engram_buffer *keys)
{
    engram_state state;
    engram_buffer sound = {0};
    engram_token_index index = engram_keys_index(profile);
    REQUIRE(synthetic_state(&state, 2, false, 1) == ENGRAM_OK);
    REQUIRE(engram_keys_encode(profile, &state, &nothing, &sound, NULL) == ENGRAM_OK);
    REQUIRE(engram_token_index_add(&index, &nothing, sound.data, sound.size, NULL) == ENGRAM_OK);
    engram_token_index_add(&index, &nothing, keys->data, keys->size, NULL);

    float scores[2] = {0};
    engram_queries queries = {.n_tokens = 1};
    REQUIRE(engram_profile_want(profile, state.geometry, &queries));
    for (size_t i = 0; queries.layers[0] && i < 80; i++) queries.layers[0][i] = (float)i;
    REQUIRE(engram_keys_attend(&index, profile, state.geometry, &queries, 1, scores, NULL, NULL) ==
            ENGRAM_OK);
    REQUIRE(isfinite(scores[0]) && isfinite(scores[1]));

    engram_queries_free(&queries);
    engram_token_index_free(&index);
    engram_buffer_free(&sound);
    engram_state_free(&state);
}

static void try_self_test(const engram_buffer *entry)
{
    bool splices = false;
    engram_buffer again = {0};
    if (engram_splices_decode(entry->data, entry->size, &nothing, &splices, NULL) != ENGRAM_OK)
        return;
    REQUIRE(engram_splices_encode(splices, &nothing, &again, NULL) == ENGRAM_OK);
    REQUIRE(again.size == entry->size && memcmp(again.data, entry->data, again.size) == 0);
    engram_buffer_free(&again);
}

/* The input is tried as a profile, as a self-test, and as search keys. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    engram_profile profile;
    engram_buffer entry = reseal(data, size, &nothing);
    if (engram_profile_decode(entry.data, entry.size, &nothing, synthetic_geometry(), &profile,
                              NULL) == ENGRAM_OK &&
        profile.splices)
        search(&profile, &entry);
    try_self_test(&entry);
    engram_buffer_free(&entry);

    profile = (engram_profile){.splices = true, .n_keys = 3, .n_queries = 1};
    for (size_t i = 0; i < 3; i++)
        engram_key_head_init(&profile.keys[i], synthetic_geometry(), i / 2, i % 2);
    engram_digest key = engram_digest_chain(&profile.name, &nothing, sizeof nothing);
    entry = reseal(data, size, &key);
    search(&profile, &entry);
    engram_buffer_free(&entry);
    return 0;
}
