#include "sketch/values.h"

#include "sketch/linear.h"
#include "sketch/vector.h"

#include <stdlib.h>

/* The cosine that unrelated tokens reach by chance. Anything below it counts for nothing. */
#define CHANCE 0.3F

engram_status engram_values_encode(const engram_lens *lens, const engram_state *state,
                                   const engram_digest *passage, engram_buffer *out,
                                   engram_error *err)
{
    engram_quantiser quantiser = engram_lens_quantiser(lens->n_heads);
    size_t size = engram_row_size(quantiser.padded);
    engram_token_codes_start(out, &lens->name, passage, state->n_tokens);
    uint8_t *row = engram_buffer_extend(out, state->n_tokens * size);
    for (size_t token = 0; row && token < state->n_tokens; token++, row += size) {
        float values[ENGRAM_LENS_MAX_INPUT], seen[ENGRAM_VEC_MAX_DIM];
        for (size_t i = 0; i < lens->n_heads; i++) {
            engram_lens_head_extract(&lens->heads[i], state, token, values);
            engram_lens_head_project(&lens->heads[i], values, seen + i * ENGRAM_LENS_AXES);
        }
        engram_vector_normalise(seen, quantiser.dim);
        engram_half scale =
            engram_half_from_float(engram_quantiser_encode(&quantiser, seen, row + sizeof scale));
        memcpy(row, &scale, sizeof scale);
    }
    return engram_seal_finish(out, err);
}

engram_token_index engram_values_index(const engram_lens *lens)
{
    return (engram_token_index){lens->name, 1, {{engram_lens_quantiser(lens->n_heads).padded}}};
}

bool engram_lens_want(const engram_lens *lens, const engram_geometry *geometry,
                      engram_queries *queries)
{
    for (size_t i = 0; i < lens->n_heads; i++)
        if (!engram_queries_want_values(queries, geometry, lens->heads[i].layer)) return false;
    return true;
}

size_t engram_values_of_query(const engram_lens_head *heads, size_t n_heads,
                              const engram_geometry *geometry, const engram_queries *queries,
                              const bool *counted, engram_vec_query *out)
{
    engram_quantiser quantiser = engram_lens_quantiser(n_heads);
    size_t n = 0;
    for (size_t token = 0; token < queries->n_tokens; token++) {
        if (counted && !counted[token]) continue;
        float seen[ENGRAM_VEC_MAX_DIM];
        for (size_t i = 0; i < n_heads; i++)
            engram_lens_head_project(&heads[i],
                                     engram_lens_head_values(&heads[i], geometry, queries, token),
                                     seen + i * ENGRAM_LENS_AXES);
        engram_vector_normalise(seen, quantiser.dim);
        engram_quantiser_query(&quantiser, seen, &out[n++]);
    }
    return n;
}

bool engram_values_match(const engram_targets *targets, const engram_vec_query *tokens,
                         size_t n_tokens, uint32_t n_threads, float *scores)
{
    size_t n = targets->n_passages;
    float *nearest = malloc(n_tokens * n * sizeof *nearest);
    bool ok =
        nearest && engram_codes_scan_groups(targets->keys, (engram_row_groups){targets->owners, n},
                                            tokens, n_tokens, CHANCE, n_threads, nearest);
    float unit = 1 / ((1 - CHANCE) * (float)n_tokens);
    memset(scores, 0, n * sizeof *scores);
    for (size_t token = 0; ok && token < n_tokens; token++)
        for (size_t i = 0; i < n; i++) scores[i] += (nearest[token * n + i] - CHANCE) * unit;
    free(nearest);
    return ok;
}
