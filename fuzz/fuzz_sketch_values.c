#include "sealed.h"

#include "../tests/unit/synthetic_lens.h"
#include "sketch/values.h"

#include <math.h>

static const engram_digest nothing;

/* Matches a query with the codes, if they are a passage's, beside a passage that is sound. */
static void search(const engram_lens *lens, const engram_buffer *codes)
{
    engram_state state;
    engram_buffer sound = {0};
    engram_token_index index = engram_values_index(lens);
    REQUIRE(synthetic_state(&state, 2, false, 1) == ENGRAM_OK);
    REQUIRE(engram_values_encode(lens, &state, &nothing, &sound, NULL) == ENGRAM_OK);
    REQUIRE(engram_token_index_add(&index, &nothing, sound.data, sound.size, NULL) == ENGRAM_OK);
    engram_token_index_add(&index, &nothing, codes->data, codes->size, NULL);

    float scores[2] = {0};
    engram_queries queries;
    engram_vec_query token;
    engram_targets targets = {index.tables, index.owners.data, index.n_passages};
    REQUIRE(synthetic_echo(&state, 1, &queries));
    engram_values_of_query(lens->heads, lens->n_heads, state.geometry, &queries, NULL, &token);
    REQUIRE(engram_values_match(&targets, &token, 1, 1, scores));
    for (size_t i = 0; i < 2; i++) REQUIRE(isfinite(scores[i]) && scores[i] >= 0);

    engram_queries_free(&queries);
    engram_token_index_free(&index);
    engram_buffer_free(&sound);
    engram_state_free(&state);
}

/* The input is tried as a lens, and as value codes. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static engram_lens lens;
    engram_buffer entry = reseal(data, size, &nothing);
    if (engram_lens_decode(entry.data, entry.size, &nothing, synthetic_geometry(), &lens, NULL) ==
        ENGRAM_OK)
        search(&lens, &entry);
    engram_buffer_free(&entry);

    synthetic_lens(&lens);
    engram_digest key = engram_digest_chain(&lens.name, &nothing, sizeof nothing);
    entry = reseal(data, size, &key);
    search(&lens, &entry);
    engram_buffer_free(&entry);
    return 0;
}
