#include "model/rotation.h"

#include "model/graph.h"

#include <ggml-backend.h>
#include <math.h>

/* The op_params of a GGML_OP_ROPE node. ggml keeps their layout to itself, so the tests compare the
 * rotation derived from them with llama.cpp's own keys. */
typedef struct {
    int32_t unused_past, n_dims, mode, unused_context, n_original;
    float base, scale, extension, gain, beta_fast, beta_slow;
    int32_t sections[4], offset;
} rope_params;

_Static_assert(sizeof(rope_params) <= GGML_MAX_OP_PARAMS, "ggml's RoPE parameters have changed");

/* Stored KV is named by these bytes. */
typedef struct {
    rope_params params;
    float factors[ENGRAM_MAX_PAIRS];
} evidence;

/* M-RoPE deals the pairs among four axes. Text moves along the first three together. */
static bool follows_text(const rope_params *p, size_t pair)
{
    const int32_t *n = p->sections;
    int32_t n_textual = n[0] + n[1] + n[2];
    if (!(p->mode & GGML_ROPE_TYPE_MROPE) || n_textual + n[3] <= 0) return true;
    int32_t sector = (int32_t)pair % (n_textual + n[3]);
    return p->mode == GGML_ROPE_TYPE_IMROPE ? sector < 3 * n[sector % 3] : sector < n_textual;
}

static void derive(const evidence *seen, engram_rope *rope)
{
    const rope_params *p = &seen->params;
    rope->n_pairs = (size_t)p->n_dims / 2;
    rope->offset = (size_t)p->offset;
    rope->split = p->mode != GGML_ROPE_TYPE_NORMAL;
    rope->gain = p->gain;

    /* YaRN leaves the fast pairs unscaled, scales the slow ones, and blends those between. */
    float ramp[2] = {0};
    if (p->extension != 0) {
        ggml_rope_yarn_corr_dims(p->n_dims, p->n_original, p->base, p->beta_fast, p->beta_slow,
                                 ramp);
        rope->gain *= 1 + 0.1F * logf(1 / p->scale);
    }
    for (size_t j = 0; j < rope->n_pairs; j++) {
        float along = ((float)j - ramp[0]) / fmaxf(0.001F, ramp[1] - ramp[0]);
        float unscaled = p->extension * (1 - fminf(1, fmaxf(0, along)));
        float frequency = powf(p->base, -2 * (float)j / (float)p->n_dims) / seen->factors[j];
        if (follows_text(p, j))
            rope->inv_freq[j] = frequency * (p->scale * (1 - unscaled) + unscaled);
    }
}

/* A key may be a part that is turned, joined to one that is not. */
static const struct ggml_tensor *find_rope(const struct ggml_tensor *keys, int32_t *offset)
{
    const struct ggml_tensor *node = engram_node_producer(keys);
    if (node->op == GGML_OP_CONCAT && node->op_params[0] == 0) {
        const struct ggml_tensor *first = engram_node_producer(node->src[0]);
        if (first->op != GGML_OP_ROPE) *offset = (int32_t)node->src[0]->ne[0];
        node = first->op == GGML_OP_ROPE ? first : engram_node_producer(node->src[1]);
    }
    return node->op == GGML_OP_ROPE ? node : NULL;
}

static bool can_derive(const rope_params *p)
{
    return p->n_dims <= 2 * ENGRAM_MAX_PAIRS &&
           (p->mode == GGML_ROPE_TYPE_NORMAL || p->mode == GGML_ROPE_TYPE_NEOX ||
            p->mode == GGML_ROPE_TYPE_MROPE || p->mode == GGML_ROPE_TYPE_IMROPE);
}

bool engram_rotation_of(const struct ggml_tensor *keys, engram_rotation *out)
{
    evidence seen = {.params.gain = 1};
    for (size_t j = 0; j < ENGRAM_COUNT(seen.factors); j++) seen.factors[j] = 1;
    *out = (engram_rotation){0};

    int32_t offset = 0;
    const struct ggml_tensor *node = find_rope(keys, &offset);
    if (node) {
        memcpy(&seen.params, node->op_params, sizeof seen.params);
        seen.params.offset += offset;
    }
    bool known = can_derive(&seen.params);
    if (known && node && node->src[2]) {
        ggml_backend_tensor_get(node->src[2], seen.factors, 0,
                                (size_t)seen.params.n_dims / 2 * sizeof(float));
        out->short_context = (size_t)seen.params.n_original;
    }
    out->name = engram_digest_of(&seen, sizeof seen);
    if (known) derive(&seen, &out->rope);
    return known;
}
