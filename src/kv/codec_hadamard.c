/* FlashHadamard. A token's row of one head is standardised, transformed so that its numbers look
 * Gaussian, scaled to unit variance, and rounded to a ladder of levels. Its codes are packed into
 * words, lowest bits first.
 *
 * A layer is, for each head and each strip of n tokens, u32[word][n] and then u8[n] of scales. */
#include "kv/codebook.h"

#include "base/number.h"
#include "base/random.h"
#include "kv/tile.h"

#include <math.h>

enum { WORD_BITS = 32 };

/* Each is the cubic that suits a Gaussian best. That is as good as Lloyd-Max's levels at 2 bits, 2%
 * worse at 4 and 13% worse at 6, and a decoder needs no table. */
static const struct {
    float linear, cubic, error;
} rungs[ENGRAM_MAX_BITS + 1] = {
    [2] = {0.89289F, 5.0692e-2F, 0.11748F},    [3] = {0.47146F, 1.1584e-2F, 0.034623F},
    [4] = {0.24052F, 2.0974e-3F, 9.6878e-3F},  [5] = {0.12184F, 3.3674e-4F, 2.6494e-3F},
    [6] = {0.0617F, 5.0869e-5F, 7.161e-4F},    [7] = {0.031276F, 7.4069e-6F, 1.9196e-4F},
    [8] = {0.015862F, 1.0519e-6F, 5.1091e-5F},
};

float engram_hadamard_error(size_t bits)
{
    return rungs[bits].error;
}

static size_t n_words(size_t dim, size_t bits)
{
    return engram_groups(dim * bits, WORD_BITS);
}

/* The bytes that it takes for one token of a head. */
static size_t row_size(size_t dim, size_t bits)
{
    return n_words(dim, bits) * sizeof(uint32_t) + 1;
}

static size_t token_size(const engram_codec *codec, const engram_geometry *geometry, size_t layer)
{
    (void)geometry;
    const engram_codebook *book = codec->book;
    size_t size = 0;
    for (size_t i = book->heads.starts[layer]; i < book->heads.starts[layer + 1]; i++)
        size += row_size(book->heads.all[i].dim, book->bits[i]);
    return size;
}

/* A scale is a float cut down to a byte: eight steps to an octave, from 2^-16. */
enum { SCALE_SHIFT = 20, LEAST_SCALE = (127 - 16) << 3 };

static float scale_of(uint8_t code)
{
    return engram_float_from_bits((uint32_t)(code + LEAST_SCALE) << SCALE_SHIFT);
}

static uint8_t code_of(float scale)
{
    size_t nearest = (engram_float_bits(scale) + (1U << (SCALE_SHIFT - 1))) >> SCALE_SHIFT;
    return (uint8_t)engram_min(engram_max(nearest, LEAST_SCALE) - LEAST_SCALE, UINT8_MAX);
}

/* Takes the descending powers of two that add up to `dim`, one after another. */
static size_t next_block(size_t dim, size_t at)
{
    size_t block = ENGRAM_MAX_HEAD_DIM;
    while (block > dim - at) block /= 2;
    return block;
}

static void transform(const engram_tile *tile, size_t dim)
{
    for (size_t at = 0; at < dim; at += next_block(dim, at))
        tile->kernels->hadamard(tile->rows + at, next_block(dim, at));
}

/* What the rows are multiplied by on the channels' side of the transform: each channel's gain or
 * its inverse, a random sign, and what makes the transform orthonormal. */
static void find_factors(const engram_codebook *book, const engram_head *head, bool inverse,
                         float *out)
{
    uint64_t seed = head->channel, signs = 0;
    for (size_t at = 0, i = 0; at < head->dim; at = i) {
        size_t block = next_block(head->dim, at);
        float norm = 1 / sqrtf((float)block);
        for (; i < at + block; i++, signs >>= 1) {
            if (i % 64 == 0) signs = engram_random(&seed);
            float gain = book->gains[head->channel + i];
            out[i] = (inverse ? 1 / gain : gain) * (float)(1 - 2 * (int)(signs & 1)) * norm;
        }
    }
}

/* ---- Encoding ---- */

/* Sizes are looked up in cells, which are much finer than the finest ladder. */
enum { CELLS_PER_UNIT = 512, N_CELLS = 5 * CELLS_PER_UNIT };

typedef struct {
    const engram_head *head;
    size_t bits;
    float factors[ENGRAM_MAX_HEAD_DIM];
    const float *means;
    uint8_t rung_at[N_CELLS]; /* counted from the middle */
} rounder;

static float height(size_t bits, size_t rung)
{
    float u = (float)rung + 0.5F;
    return u * (rungs[bits].linear + rungs[bits].cubic * u * u);
}

static void find_rungs(rounder *r)
{
    size_t cell = 0, top = ((size_t)1 << (r->bits - 1)) - 1;
    for (size_t rung = 0; rung <= top; rung++) {
        float halfway = (height(r->bits, rung) + height(r->bits, rung + 1)) / 2;
        size_t end = rung < top ? (size_t)(halfway * CELLS_PER_UNIT + 0.5F) : N_CELLS;
        memset(r->rung_at + cell, (int)rung, end - cell);
        cell = end;
    }
}

static uint32_t round_to_code(const rounder *r, float x)
{
    float cell = fabsf(x) * CELLS_PER_UNIT;
    uint32_t rung = r->rung_at[cell < N_CELLS ? (int)cell : N_CELLS - 1];
    uint32_t middle = 1U << (r->bits - 1), below = -(uint32_t)(x < 0);
    return middle + (rung ^ below);
}

static void pack(const rounder *r, const engram_lanes *rows, size_t lane, float inverse,
                 uint8_t *out, size_t stride)
{
    uint64_t pending = 0;
    for (size_t i = 0, n_pending = 0; i < r->head->dim; i++) {
        pending |= (uint64_t)round_to_code(r, rows[i].of[lane] * inverse) << n_pending;
        n_pending += r->bits;
        if (n_pending < WORD_BITS) continue;
        memcpy(out, &pending, sizeof(uint32_t));
        out += stride;
        pending >>= WORD_BITS;
        n_pending -= WORD_BITS;
    }
    if (r->head->dim * r->bits % WORD_BITS != 0) memcpy(out, &pending, sizeof(uint32_t));
}

static void encode_strip(const rounder *r, const engram_tile *tile, size_t n, uint8_t *out)
{
    size_t dim = r->head->dim, stride = n * sizeof(uint32_t);
    for (size_t i = 0; i < dim; i++)
        for (size_t lane = 0; lane < ENGRAM_STRIP; lane++)
            tile->rows[i].of[lane] = (tile->rows[i].of[lane] - r->means[i]) * r->factors[i];
    transform(tile, dim);

    engram_lanes energy = {0};
    for (size_t i = 0; i < dim; i++)
        for (size_t lane = 0; lane < ENGRAM_STRIP; lane++)
            energy.of[lane] += tile->rows[i].of[lane] * tile->rows[i].of[lane];
    uint8_t *scales = out + n_words(dim, r->bits) * stride;
    for (size_t lane = 0; lane < n; lane++) {
        scales[lane] = code_of(sqrtf(energy.of[lane] / (float)dim));
        pack(r, tile->rows, lane, 1 / scale_of(scales[lane]), out + lane * sizeof(uint32_t),
             stride);
    }
}

static bool encode(const engram_layer_job *job, uint8_t *out)
{
    const engram_codebook *book = job->codec->book;
    engram_tile tile = {job->state, job->rotor};
    bool ok = engram_tile_init(&tile);
    for (size_t h = book->heads.starts[job->layer]; ok && h < book->heads.starts[job->layer + 1];
         h++) {
        const engram_head *head = &book->heads.all[h];
        rounder r = {head, book->bits[h], .means = book->means + head->channel};
        find_factors(book, head, true, r.factors);
        find_rungs(&r);
        for (size_t done = 0; done < job->n_tokens; done += ENGRAM_STRIP) {
            size_t n = engram_min(ENGRAM_STRIP, job->n_tokens - done);
            engram_tile_gather(&tile, head, done, n);
            encode_strip(&r, &tile, n, out);
            out += n * row_size(head->dim, r.bits);
        }
    }
    engram_tile_free(&tile);
    return ok;
}

/* ---- Decoding ---- */

static void decode_strip(const engram_tile *tile, size_t dim, size_t bits, const uint8_t *in,
                         size_t n)
{
    size_t stride = n * sizeof(uint32_t), count = n_words(dim, bits);
    engram_lanes scales = {0};
    for (size_t lane = 0; lane < n; lane++) scales.of[lane] = scale_of(in[count * stride + lane]);
    if (n < ENGRAM_STRIP) {
        for (size_t i = 0; i < count; i++) memcpy(&tile->spare[i], in + i * stride, stride);
        in = (const uint8_t *)tile->spare;
    }
    /* Rounding shrinks a row. Attention averages noise away but not that, so it is undone. */
    float growth = 1 / (1 - rungs[bits].error);
    engram_ladder ladder = {(uint32_t)bits, rungs[bits].linear * growth,
                            rungs[bits].cubic * growth};
    tile->kernels->unpack(in, dim, &ladder, &scales, tile->rows);
    transform(tile, dim);
}

static bool decode(const engram_layer_job *job, const uint8_t *in, size_t size)
{
    (void)size;
    const engram_codebook *book = job->codec->book;
    engram_tile tile = {job->state, job->rotor};
    bool ok = engram_tile_init(&tile);
    for (size_t h = book->heads.starts[job->layer]; ok && h < book->heads.starts[job->layer + 1];
         h++) {
        const engram_head *head = &book->heads.all[h];
        float factors[ENGRAM_MAX_HEAD_DIM];
        find_factors(book, head, false, factors);
        for (size_t done = 0; done < job->n_tokens; done += ENGRAM_STRIP) {
            size_t n = engram_min(ENGRAM_STRIP, job->n_tokens - done);
            decode_strip(&tile, head->dim, book->bits[h], in, n);
            engram_tile_scatter(&tile, head, factors, book->means + head->channel,
                                job->first + done, n);
            in += n * row_size(head->dim, book->bits[h]);
        }
    }
    engram_tile_free(&tile);
    return ok;
}

const engram_codec engram_codec_hadamard = {
    .kind = {{'E', 'K', 'V', 'H'}, 1, "stored KV"},
    .movable = true,
    .fitted = true,
    .token_size = token_size,
    .encode = encode,
    .decode = decode,
};
