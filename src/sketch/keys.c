#include "sketch/keys.h"

#include "sketch/attention.h"

#include <stdlib.h>

static const engram_kind keys_kind = {{'E', 'K', 'E', 'Y'}, 1, "search keys"};

/* A softmax over a token's best keys ranks better than one over all: it drops the noise. */
enum { KEYS_PER_SOFTMAX = 256 };

static engram_digest key_of(const engram_profile *profile, const engram_digest *passage)
{
    return engram_digest_chain(&profile->name, passage->bytes, sizeof passage->bytes);
}

/* A row is an f16 scale and a code. */
static size_t row_size(const engram_key_head *head)
{
    return sizeof(engram_half) + head->quantiser.padded / 2;
}

engram_status engram_keys_encode(const engram_profile *profile, const engram_state *state,
                                 const engram_digest *passage, engram_buffer *out,
                                 engram_error *err)
{
    engram_digest key = key_of(profile, passage);
    engram_seal_start(out, &keys_kind, &key);
    engram_buffer_put_u32(out, (uint32_t)state->n_tokens);

    engram_rotor undo;
    if (!engram_rotor_init(&undo, state->geometry, state->first_position, state->n_tokens,
                           ENGRAM_ROPE_UNDO))
        out->failed = true;
    for (const engram_key_head *h = profile->keys; h < profile->keys + profile->n_keys; h++) {
        uint8_t *row = engram_buffer_extend(out, state->n_tokens * row_size(h));
        for (size_t token = 0; row && token < state->n_tokens; token++, row += row_size(h)) {
            float kept[ENGRAM_VEC_MAX_DIM];
            engram_key_head_extract(h, state, &undo, token, kept);
            engram_half scale = engram_key_head_encode(h, kept, row + sizeof scale);
            memcpy(row, &scale, sizeof scale);
        }
    }
    engram_rotor_free(&undo);
    return engram_seal_finish(out, err);
}

void engram_key_index_init(engram_key_index *index, const engram_profile *profile)
{
    *index = (engram_key_index){.profile = profile};
    for (size_t i = 0; i < profile->n_keys; i++)
        index->codes[i].padded = profile->keys[i].quantiser.padded;
}

void engram_key_index_free(engram_key_index *index)
{
    for (size_t i = 0; i < ENGRAM_RETRIEVAL_HEADS; i++) engram_codes_free(&index->codes[i]);
    engram_buffer_free(&index->owners);
    *index = (engram_key_index){0};
}

static bool append_rows(engram_codes *codes, const uint8_t *rows, size_t n, size_t size)
{
    for (const uint8_t *row = rows; row < rows + n * size; row += size) {
        engram_half scale;
        memcpy(&scale, row, sizeof scale);
        bool sound = scale <= engram_half_from_float(ENGRAM_HALF_MAX);
        if (!engram_codes_append(codes, row + sizeof scale,
                                 sound ? engram_half_to_float(scale) : 0))
            return false;
    }
    return true;
}

engram_status engram_key_index_add(engram_key_index *index, const engram_digest *passage,
                                   const void *keys, size_t size, engram_error *err)
{
    const engram_profile *profile = index->profile;
    engram_digest key = key_of(profile, passage);
    engram_reader r;
    engram_status st = engram_seal_open(keys, size, &keys_kind, &key, &r, err);
    if (st != ENGRAM_OK) return st;

    size_t n_tokens = engram_read_u32(&r);
    const uint8_t *rows[ENGRAM_RETRIEVAL_HEADS] = {0};
    for (size_t i = 0; i < profile->n_keys; i++)
        rows[i] = engram_take(&r, n_tokens, row_size(&profile->keys[i]));
    if (!engram_reader_done(&r) || n_tokens == 0) return engram_fail_malformed(err, &keys_kind);

    for (size_t i = 0; i < profile->n_keys; i++)
        if (!append_rows(&index->codes[i], rows[i], n_tokens, row_size(&profile->keys[i])))
            return engram_fail_nomem(err);
    engram_owners_append(&index->owners, index->n_passages++, n_tokens);
    return engram_buffer_status(&index->owners, err);
}

bool engram_profile_want(const engram_profile *profile, const engram_geometry *geometry,
                         engram_queries *queries)
{
    for (size_t i = 0; i < profile->n_keys; i++)
        if (!engram_queries_want(queries, geometry, profile->keys[i].layer)) return false;
    return true;
}

engram_status engram_key_index_attend(const engram_key_index *index,
                                      const engram_geometry *geometry,
                                      const engram_queries *queries, uint32_t n_threads,
                                      float *scores, engram_error *err)
{
    const engram_profile *profile = index->profile;
    engram_vec_query *coded = calloc(queries->n_tokens, sizeof *coded);
    float *of_head = calloc(index->n_passages, sizeof *of_head);
    bool ok = coded && of_head;

    memset(scores, 0, index->n_passages * sizeof *scores);
    for (size_t i = 0; ok && i < profile->n_queries; i++) {
        const engram_query_head *q = &profile->queries[i];
        engram_targets targets = {&index->codes[q->key], index->owners.data, index->n_passages};
        engram_code_queries(&profile->keys[q->key], q->head, geometry, queries, coded);
        ok =
            engram_attend(&targets, coded, queries->n_tokens, KEYS_PER_SOFTMAX, n_threads, of_head);
        for (size_t p = 0; p < index->n_passages; p++) scores[p] += of_head[p];
    }
    engram_standardise(scores, index->n_passages);
    free(coded);
    free(of_head);
    return ok ? ENGRAM_OK : engram_fail_nomem(err);
}
