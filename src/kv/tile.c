#include "kv/tile.h"

#include "base/number.h"

#include <stdlib.h>

bool engram_tile_init(engram_tile *tile)
{
    const engram_geometry *geometry = tile->state->geometry;
    size_t dim = 1;
    for (const engram_layer *l = geometry->layers; l < geometry->layers + geometry->n_layers; l++)
        dim = engram_max(dim, engram_max(l->key_dim, l->value_dim));

    tile->kernels = engram_kv_kernels_get();
    tile->rows = aligned_alloc(_Alignof(engram_lanes), 3 * dim * sizeof *tile->rows);
    if (!tile->rows) return false;
    memset(tile->rows, 0, 3 * dim * sizeof *tile->rows);
    tile->spare = tile->rows + dim;
    tile->halves = (engram_half *)(tile->spare + dim);
    return true;
}

void engram_tile_free(engram_tile *tile)
{
    free(tile->rows);
    tile->rows = NULL;
}

static void turn(const engram_tile *tile, size_t layer, size_t first)
{
    size_t which = tile->state->geometry->layers[layer].rope;
    const engram_rope *rope = &tile->state->geometry->ropes[which];
    size_t stride = tile->rotor->stride;
    const float *angles = tile->rotor->columns[which] + first;
    engram_lanes *rows = tile->rows + rope->offset;
    for (size_t j = 0; j < rope->n_pairs; j++, angles += 2 * stride) {
        engram_pair pair = engram_rope_pair(rope, j);
        tile->kernels->turn(rows + pair.first, rows + pair.second, angles, angles + stride);
    }
}

static engram_half finite_or_zero(engram_half half)
{
    enum { EXPONENT = 0x7C00 };
    return (half & EXPONENT) == EXPONENT ? 0 : half;
}

/* Tokens may lie in any order, so they are first lined up as [token][dim]. */
static void line_up(const engram_state *state, const engram_head *head, size_t first, size_t n,
                    engram_half *out)
{
    size_t at = head->index * head->dim;
    for (size_t token = first; token < first + n; token++, out += head->dim) {
        if (head->of_keys)
            memcpy(out, engram_state_keys(state, head->layer, token) + at, head->dim * sizeof *out);
        else
            for (size_t i = 0; i < head->dim; i++)
                out[i] = engram_state_value(state, head->layer, token, at + i);
    }
}

void engram_tile_gather(const engram_tile *tile, const engram_head *head, size_t first, size_t n)
{
    size_t size = head->dim * ENGRAM_STRIP;
    engram_half *lined_up = tile->halves + size;
    line_up(tile->state, head, first, n, lined_up);
    for (size_t i = 0; i < n * head->dim; i++) lined_up[i] = finite_or_zero(lined_up[i]);
    memset(lined_up + n * head->dim, 0, (size - n * head->dim) * sizeof *lined_up);

    tile->kernels->transpose(lined_up, head->dim, ENGRAM_STRIP, head->dim, tile->halves,
                             ENGRAM_STRIP);
    tile->kernels->widen(tile->halves, size, (float *)tile->rows);
    if (head->of_keys) turn(tile, head->layer, first);
}

/* Rows are written some way apart, so a CPU does not see the next ones coming. */
static void prefetch_rows(const engram_half *out, size_t n, size_t stride, size_t dim)
{
    enum { LINE = 64 / sizeof(engram_half) };
    for (size_t row = 0; row < n; row++)
        for (size_t i = 0; i < dim; i += LINE) __builtin_prefetch(out + row * stride + i, 1);
}

static void scatter_transposed(const engram_tile *tile, const engram_head *head, const float *gains,
                               const float *means, size_t first, size_t n)
{
    size_t stride = tile->state->n_tokens;
    engram_half *out = tile->state->values[head->layer] + head->index * head->dim * stride + first;
    if (n == ENGRAM_STRIP) {
        tile->kernels->narrow_rows(tile->rows, head->dim, gains, means, out, stride);
        return;
    }
    tile->kernels->narrow_rows(tile->rows, head->dim, gains, means, tile->halves, ENGRAM_STRIP);
    for (size_t i = 0; i < head->dim; i++)
        memcpy(out + i * stride, tile->halves + i * ENGRAM_STRIP, n * sizeof *out);
}

void engram_tile_scatter(const engram_tile *tile, const engram_head *head, const float *gains,
                         const float *means, size_t first, size_t n)
{
    const engram_state *state = tile->state;
    if (!head->of_keys && state->transposed) {
        scatter_transposed(tile, head, gains, means, first, n);
        return;
    }
    size_t width = state->geometry->layers[head->layer].n_kv_heads * head->dim;
    engram_half *out = (head->of_keys ? state->keys : state->values)[head->layer] + first * width +
                       head->index * head->dim;
    prefetch_rows(out, n, width, head->dim);
    tile->kernels->rescale(tile->rows, head->dim, gains, means);
    if (head->of_keys) turn(tile, head->layer, first);
    tile->kernels->narrow((const float *)tile->rows, head->dim * ENGRAM_STRIP, tile->halves);
    tile->kernels->transpose(tile->halves, ENGRAM_STRIP, head->dim, n, out, width);
}
