#include "sketch/lens.h"

#include "base/number.h"
#include "sketch/linear.h"
#include "sketch/vector.h"

static const engram_kind lens_kind = {{'E', 'L', 'N', 'S'}, 1, "model's lens"};

enum { ROTATION_SEED = 42 };

engram_quantiser engram_lens_quantiser(size_t n_heads)
{
    engram_quantiser quantiser;
    engram_quantiser_init(&quantiser, n_heads * ENGRAM_LENS_AXES, ROTATION_SEED);
    return quantiser;
}

void engram_lens_head_project(const engram_lens_head *head, const float *values, float *out)
{
    float centred[ENGRAM_LENS_MAX_INPUT];
    for (size_t i = 0; i < head->dim; i++) centred[i] = values[i] - head->mean[i];
    for (size_t i = 0; i < ENGRAM_LENS_AXES; i++)
        out[i] = engram_vector_dot(head->axes[i], centred, head->dim);
}

void engram_lens_head_extract(const engram_lens_head *head, const engram_state *state, size_t token,
                              float *values)
{
    size_t first = head->kv_head * engram_content_dim(&state->geometry->layers[head->layer]);
    for (size_t i = 0; i < head->dim; i++)
        values[i] = engram_half_to_float(engram_state_value(state, head->layer, token, first + i));
}

const float *engram_lens_head_values(const engram_lens_head *head, const engram_geometry *geometry,
                                     const engram_queries *queries, size_t token)
{
    const engram_layer *shape = &geometry->layers[head->layer];
    return queries->values[head->layer] + token * engram_content_width(shape) +
           head->kv_head * engram_content_dim(shape);
}

engram_status engram_lens_encode(const engram_lens *lens, const engram_digest *key,
                                 engram_buffer *out, engram_error *err)
{
    engram_seal_start(out, &lens_kind, key);
    engram_buffer_put_u32(out, (uint32_t)lens->n_heads);
    for (const engram_lens_head *h = lens->heads; h < lens->heads + lens->n_heads; h++) {
        engram_buffer_put_u32(out, (uint32_t)h->layer);
        engram_buffer_put_u32(out, (uint32_t)h->kv_head);
        engram_buffer_put_u32(out, (uint32_t)h->dim);
        for (size_t i = 0; i < h->dim; i++) engram_buffer_put_f32(out, h->mean[i]);
        for (size_t axis = 0; axis < ENGRAM_LENS_AXES; axis++)
            for (size_t i = 0; i < h->dim; i++) engram_buffer_put_f32(out, h->axes[axis][i]);
    }
    return engram_seal_finish(out, err);
}

static void read_head(engram_reader *r, const engram_geometry *geometry, engram_lens_head *head)
{
    head->layer = engram_read_below(r, geometry->n_layers);
    const engram_layer *shape = &geometry->layers[head->layer];
    head->kv_head = engram_read_below(r, shape->n_kv_heads);
    head->dim =
        engram_read_below(r, engram_min(engram_content_dim(shape), ENGRAM_LENS_MAX_INPUT) + 1);
    for (size_t i = 0; i < head->dim; i++) head->mean[i] = engram_read_f32(r);
    for (size_t axis = 0; axis < ENGRAM_LENS_AXES; axis++)
        for (size_t i = 0; i < head->dim; i++) head->axes[axis][i] = engram_read_f32(r);
}

engram_status engram_lens_decode(const void *bytes, size_t n, const engram_digest *key,
                                 const engram_geometry *geometry, engram_lens *out,
                                 engram_error *err)
{
    engram_reader r;
    engram_status st = engram_seal_open(bytes, n, &lens_kind, key, &r, err);
    if (st != ENGRAM_OK) return st;

    out->name = engram_digest_of(bytes, n);
    out->n_heads = engram_read_below(&r, ENGRAM_LENS_HEADS + 1);
    for (size_t i = 0; i < out->n_heads; i++) read_head(&r, geometry, &out->heads[i]);
    bool sound = engram_reader_done(&r) && out->n_heads > 0;
    return sound ? ENGRAM_OK : engram_fail_malformed(err, &lens_kind);
}
