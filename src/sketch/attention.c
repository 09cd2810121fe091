#include "sketch/attention.h"

#include "base/number.h"

#include <math.h>
#include <stdlib.h>

void engram_owners_append(engram_buffer *owners, size_t passage, size_t n_tokens)
{
    uint32_t *added = engram_buffer_extend(owners, n_tokens * sizeof *added);
    for (size_t i = 0; added && i < n_tokens; i++) added[i] = (uint32_t)passage;
}

void engram_code_queries(const engram_key_head *key_head, size_t head,
                         const engram_geometry *geometry, const engram_queries *queries,
                         engram_vec_query *out)
{
    const engram_layer *shape = &geometry->layers[key_head->layer];
    /* Undoing RoPE took its gain off both the queries and the keys. */
    float gain = geometry->ropes[shape->rope].gain;
    for (size_t token = 0; token < queries->n_tokens; token++) {
        const float *heads =
            queries->layers[key_head->layer] + token * shape->n_heads * shape->key_dim;
        float kept[ENGRAM_VEC_MAX_DIM];
        engram_key_head_select(key_head, heads + head * shape->key_dim, kept);
        engram_quantiser_query(&key_head->quantiser, kept, &out[token]);
        out[token].scale *= shape->scale * gain * gain;
    }
}

/* `shares` is all zero, before and after. */
static void add_token(const engram_match *best, size_t n, const uint32_t *owners, float *shares,
                      float *scores, float *drawn)
{
    float top = -INFINITY, total = 0;
    for (size_t i = 0; i < n; i++) top = best[i].score > top ? best[i].score : top;
    for (size_t i = 0; i < n; i++) {
        float weight = expf(best[i].score - top);
        shares[owners[best[i].row]] += weight;
        total += weight;
    }
    for (size_t i = 0; i < n; i++) {
        uint32_t passage = owners[best[i].row];
        scores[passage] += sqrtf(shares[passage] / total);
        shares[passage] = 0;
        if (drawn) drawn[best[i].row] += expf(best[i].score - top) / total;
    }
}

bool engram_attend(const engram_targets *targets, const engram_vec_query *queries, size_t n_tokens,
                   size_t n_keys, uint32_t n_threads, float *scores, float *drawn)
{
    n_keys = engram_min(n_keys, targets->keys->n_rows);
    engram_match *best = malloc(n_tokens * n_keys * sizeof *best);
    float *shares = calloc(targets->n_passages, sizeof *shares);
    bool ok = best && shares &&
              engram_codes_scan(targets->keys, queries, n_tokens, n_keys, n_threads, best);

    for (size_t token = 0; ok && token < n_tokens; token++)
        add_token(best + token * n_keys, n_keys, targets->owners, shares, scores, drawn);
    free(best);
    free(shares);
    return ok;
}

void engram_standardise(float *scores, size_t n)
{
    double mean = 0, variance = 0;
    for (size_t i = 0; i < n; i++) mean += scores[i];
    mean /= (double)n;
    for (size_t i = 0; i < n; i++) variance += (scores[i] - mean) * (scores[i] - mean);
    double deviation = sqrt(variance / (double)n);
    for (size_t i = 0; i < n; i++)
        scores[i] = deviation > 0 ? (float)((scores[i] - mean) / deviation) : 0;
}
