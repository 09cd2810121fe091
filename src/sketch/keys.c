#include "sketch/keys.h"

#include <stdlib.h>

/* A softmax over a token's best keys ranks better than one over all: it drops the noise. */
enum { KEYS_PER_SOFTMAX = 256 };

engram_status engram_keys_encode(const engram_profile *profile, const engram_state *state,
                                 const engram_digest *passage, engram_buffer *out,
                                 engram_error *err)
{
    engram_token_codes_start(out, &profile->name, passage, state->n_tokens);
    engram_rotor undo;
    if (!engram_rotor_init(&undo, state->geometry, state->first_position, state->n_tokens,
                           ENGRAM_ROPE_UNDO))
        out->failed = true;
    for (const engram_key_head *h = profile->keys; h < profile->keys + profile->n_keys; h++) {
        size_t size = engram_row_size(h->quantiser.padded);
        uint8_t *row = engram_buffer_extend(out, state->n_tokens * size);
        for (size_t token = 0; row && token < state->n_tokens; token++, row += size) {
            float kept[ENGRAM_VEC_MAX_DIM];
            engram_key_head_extract(h, state, &undo, token, kept);
            engram_half scale = engram_key_head_encode(h, kept, row + sizeof scale);
            memcpy(row, &scale, sizeof scale);
        }
    }
    engram_rotor_free(&undo);
    return engram_seal_finish(out, err);
}

engram_token_index engram_keys_index(const engram_profile *profile)
{
    engram_token_index index = {profile->name, profile->n_keys};
    for (size_t i = 0; i < profile->n_keys; i++)
        index.tables[i].padded = profile->keys[i].quantiser.padded;
    return index;
}

bool engram_profile_want(const engram_profile *profile, const engram_geometry *geometry,
                         engram_queries *queries)
{
    for (size_t i = 0; i < profile->n_keys; i++)
        if (!engram_queries_want(queries, geometry, profile->keys[i].layer)) return false;
    return true;
}

engram_status engram_keys_attend(const engram_token_index *index, const engram_profile *profile,
                                 const engram_geometry *geometry, const engram_queries *queries,
                                 uint32_t n_threads, float *scores, float *drawn, engram_error *err)
{
    engram_vec_query *coded = calloc(queries->n_tokens, sizeof *coded);
    bool ok = coded != NULL;
    memset(scores, 0, index->n_passages * sizeof *scores);
    for (size_t i = 0; ok && i < profile->n_queries; i++) {
        const engram_query_head *q = &profile->queries[i];
        engram_targets targets = {&index->tables[q->key], index->owners.data, index->n_passages};
        engram_code_queries(&profile->keys[q->key], q->head, geometry, queries, coded);
        ok = engram_attend(&targets, coded, queries->n_tokens, KEYS_PER_SOFTMAX, n_threads, scores,
                           drawn);
    }
    for (size_t i = 0; i < index->n_passages; i++)
        scores[i] /= (float)(queries->n_tokens * profile->n_queries);
    free(coded);
    return ok ? ENGRAM_OK : engram_fail_nomem(err);
}
