#include "sketch/profile.h"

#include "base/number.h"
#include "kv/kernels.h"
#include "kv/rope.h"

#include <math.h>

static const engram_kind profile_kind = {{'E', 'P', 'R', 'O'}, 1, "model profile"};
static const engram_kind splices_kind = {{'E', 'S', 'P', 'L'}, 1, "self-test"};

enum {
    ROTATION_SEED = 42,
    SLOW_SPAN = 2000, /* a pair is slow if it makes less than half a turn in this many tokens */
    MIN_DIMS = 16
};

void engram_key_head_init(engram_key_head *head, const engram_geometry *geometry, size_t layer,
                          size_t kv_head)
{
    *head = (engram_key_head){.layer = layer, .kv_head = kv_head};
    const engram_layer *shape = &geometry->layers[layer];
    const engram_rope *rope = &geometry->ropes[shape->rope];

    size_t n = 0;
    for (size_t dim = 0; dim < shape->key_dim && n < ENGRAM_VEC_MAX_DIM; dim++)
        if (dim < rope->offset || dim >= rope->offset + 2 * rope->n_pairs)
            head->dims[n++] = (uint16_t)dim;
    for (size_t pair = rope->n_pairs; pair-- > 0 && n < ENGRAM_VEC_MAX_DIM;) {
        if (rope->inv_freq[pair] * SLOW_SPAN >= M_PI && n >= MIN_DIMS) break;
        engram_pair dims = engram_rope_pair(rope, pair);
        head->dims[n++] = (uint16_t)(rope->offset + dims.first);
        head->dims[n++] = (uint16_t)(rope->offset + dims.second);
    }
    engram_quantiser_init(&head->quantiser, n, ROTATION_SEED);
}

void engram_key_head_select(const engram_key_head *head, const float *whole, float *kept)
{
    for (size_t i = 0; i < head->quantiser.dim; i++) kept[i] = whole[head->dims[i]];
}

void engram_key_head_extract(const engram_key_head *head, const engram_state *state,
                             const engram_rotor *undo, size_t token, float *kept)
{
    size_t dim = state->geometry->layers[head->layer].key_dim;
    float whole[ENGRAM_MAX_HEAD_DIM];
    engram_kv_kernels_get()->widen(
        engram_state_keys(state, head->layer, token) + head->kv_head * dim, dim, whole);
    engram_rotor_turn(undo, head->layer, token, whole);
    engram_key_head_select(head, whole, kept);
}

engram_half engram_key_head_encode(const engram_key_head *head, const float *kept, uint8_t *code)
{
    float centred[ENGRAM_VEC_MAX_DIM];
    for (size_t i = 0; i < head->quantiser.dim; i++) centred[i] = kept[i] - head->mean[i];
    float scale = engram_quantiser_encode(&head->quantiser, centred, code);
    return engram_half_from_float(fminf(scale, ENGRAM_HALF_MAX));
}

engram_status engram_profile_encode(const engram_profile *profile, const engram_digest *key,
                                    engram_buffer *out, engram_error *err)
{
    engram_seal_start(out, &profile_kind, key);
    engram_buffer_put_u32(out, profile->splices);
    engram_buffer_put_u32(out, (uint32_t)profile->n_keys);
    for (const engram_key_head *k = profile->keys; k < profile->keys + profile->n_keys; k++) {
        engram_buffer_put_u32(out, (uint32_t)k->layer);
        engram_buffer_put_u32(out, (uint32_t)k->kv_head);
        engram_buffer_put_u32(out, (uint32_t)k->quantiser.dim);
        for (size_t i = 0; i < k->quantiser.dim; i++) {
            engram_buffer_put_u32(out, k->dims[i]);
            engram_buffer_put_f32(out, k->mean[i]);
        }
    }
    engram_buffer_put_u32(out, (uint32_t)profile->n_queries);
    for (size_t i = 0; i < profile->n_queries; i++) {
        engram_buffer_put_u32(out, (uint32_t)profile->queries[i].head);
        engram_buffer_put_u32(out, (uint32_t)profile->queries[i].key);
    }
    return engram_seal_finish(out, err);
}

static void read_key_head(engram_reader *r, const engram_geometry *geometry, engram_key_head *head)
{
    head->layer = engram_read_below(r, geometry->n_layers);
    const engram_layer *shape = &geometry->layers[head->layer];
    head->kv_head = engram_read_below(r, shape->n_kv_heads);
    size_t n = engram_read_below(r, ENGRAM_VEC_MAX_DIM + 1);
    for (size_t i = 0; i < n; i++) {
        head->dims[i] = (uint16_t)engram_read_below(r, shape->key_dim);
        head->mean[i] = engram_read_f32(r);
    }
    if (n == 0) r->failed = true;
    engram_quantiser_init(&head->quantiser, engram_max(n, 1), ROTATION_SEED);
}

engram_status engram_profile_decode(const void *bytes, size_t n, const engram_digest *key,
                                    const engram_geometry *geometry, engram_profile *out,
                                    engram_error *err)
{
    engram_reader r;
    engram_status st = engram_seal_open(bytes, n, &profile_kind, key, &r, err);
    if (st != ENGRAM_OK) return st;

    *out = (engram_profile){.name = engram_digest_of(bytes, n)};
    out->splices = engram_read_below(&r, 2);
    out->n_keys = engram_read_below(&r, ENGRAM_RETRIEVAL_HEADS + 1);
    for (size_t i = 0; i < out->n_keys; i++) read_key_head(&r, geometry, &out->keys[i]);
    out->n_queries = engram_read_below(&r, ENGRAM_RETRIEVAL_HEADS + 1);
    for (engram_query_head *q = out->queries; q < out->queries + out->n_queries; q++) {
        q->head = engram_read_u32(&r);
        q->key = engram_read_below(&r, out->n_keys);
        if (q->head >= geometry->layers[out->keys[q->key].layer].n_heads) r.failed = true;
    }
    if (!engram_reader_done(&r) || (out->splices && out->n_queries == 0))
        return engram_fail_malformed(err, &profile_kind);
    return ENGRAM_OK;
}

engram_status engram_splices_encode(bool splices, const engram_digest *key, engram_buffer *out,
                                    engram_error *err)
{
    engram_seal_start(out, &splices_kind, key);
    engram_buffer_put_u32(out, splices);
    return engram_seal_finish(out, err);
}

engram_status engram_splices_decode(const void *bytes, size_t n, const engram_digest *key,
                                    bool *out, engram_error *err)
{
    engram_reader r;
    engram_status st = engram_seal_open(bytes, n, &splices_kind, key, &r, err);
    if (st != ENGRAM_OK) return st;
    *out = engram_read_below(&r, 2);
    return engram_reader_done(&r) ? ENGRAM_OK : engram_fail_malformed(err, &splices_kind);
}
