/* The kernels, written once for registers of any width. See vec/simd.h. */
#ifndef ENGRAM_VEC_SIMD_KERNELS_H
#define ENGRAM_VEC_SIMD_KERNELS_H

#include "base/number.h"
#include "vec/simd.h"

#include <string.h>

#define UNROLLED _Pragma("GCC unroll 8")

INLINE bytes load(const void *from)
{
    bytes loaded;
    memcpy(&loaded, from, sizeof loaded);
    return loaded;
}

INLINE void store(void *to, bytes value)
{
    memcpy(to, &value, sizeof value);
}

INLINE bytes low_nibbles(bytes x)
{
    return x & 15;
}

INLINE bytes high_nibbles(bytes x)
{
    return x >> 4;
}

/* Appends the rows of a block that score above the floor. */
INLINE engram_match *emit(const floats scores[PARTS], float floor, size_t first_row,
                          engram_match *out)
{
    unsigned mask = 0;
    UNROLLED for (size_t part = 0; part < PARTS; part++) mask |= above(scores[part], floor)
                                                                 << part * LANES;
    for (; mask != 0; mask &= mask - 1) {
        size_t lane = (size_t)__builtin_ctz(mask);
        *out++ = (engram_match){scores[lane / LANES][lane % LANES], (uint32_t)(first_row + lane)};
    }
    return out;
}

/* ---- Short codes ---------------------------------------------------------------------------- */

static void unpack(const uint8_t *codes, size_t n_lines, const uint8_t table[16], uint8_t *levels)
{
    bytes tables = repeat(table);
    for (size_t at = 0; at < n_lines * ENGRAM_VEC_LINE; at += WIDTH) {
        uint8_t *out = levels + 2 * at - at % ENGRAM_VEC_LINE;
        bytes packed = load(codes + at);
        store(out, look_up(tables, low_nibbles(packed)));
        store(out + ENGRAM_VEC_LINE, look_up(tables, high_nibbles(packed)));
    }
}

/* Adds one word's products to each row's sum. */
INLINE void score_word(ints sums[PARTS], const uint8_t *block, const int8_t *weights, size_t word)
{
    int32_t four;
    memcpy(&four, weights + word * ENGRAM_VEC_WORD, sizeof four);
    UNROLLED for (size_t part = 0; part < PARTS; part++) sums[part] = multiply_add_wide(
        sums[part], load(block + (word * PARTS + part) * WIDTH), (bytes)((ints){0} + four));
}

static size_t score(const engram_tile *tile, const engram_vec_query *query, float floor,
                    engram_match *out)
{
    engram_match *next = out;
    for (size_t row = 0; row < tile->n_blocks * ENGRAM_VEC_BLOCK; row += ENGRAM_VEC_BLOCK) {
        const uint8_t *block = tile->levels + row * tile->n_words * ENGRAM_VEC_WORD;
        /* Two chains, so that each instruction need not wait for the one before. */
        ints even[PARTS] = {0}, odd[PARTS] = {0};
        for (size_t word = 0; word < tile->n_words; word += 2) {
            score_word(even, block, query->weights, word);
            score_word(odd, block, query->weights, word + 1);
        }

        floats scores[PARTS];
        UNROLLED for (size_t part = 0; part < PARTS; part++) scores[part] =
            __builtin_convertvector(even[part] + odd[part] - query->bias, floats) *
            (floats)load(tile->scales + row + part * LANES);
        next = emit(scores, floor, tile->first_row + row, next);
    }
    return (size_t)(next - out);
}

/* ---- Sifting a plane ------------------------------------------------------------------------ */

enum {
    STEP = UINT8_MAX / (2 * ENGRAM_SIEVE_MAX) * WIDTH, /* so much of a block is summed in bytes */
    STRETCH = 1024 * ENGRAM_VEC_BLOCK,                 /* and so much in words */
    AHEAD = 2048 /* the hardware's own prefetching stops at each page */
};

INLINE bytes look_up_both(const uint8_t *block, const engram_sieve *sieve, size_t at)
{
    if (at % ENGRAM_VEC_LINE == 0) __builtin_prefetch(block + at + AHEAD);
    bytes signs = load(block + at);
    return look_up(load(sieve->low + at), low_nibbles(signs)) +
           look_up(load(sieve->high + at), high_nibbles(signs));
}

/* Pairs of rows are summed as one word, and the upper rows alone as well, which is taken out again
 * at the end: cheaper than widening both. */
INLINE void sum_stretch(const uint8_t *block, const engram_sieve *sieve, size_t start, size_t end,
                        ints sums[PARTS])
{
    words pairs = {0}, upper = {0};
    size_t at = start;
    for (; at + STEP <= end; at += STEP) {
        bytes found = {0};
        UNROLLED for (size_t i = 0; i < STEP; i += WIDTH) found +=
            look_up_both(block, sieve, at / STEP * STEP + i);
        pairs += (words)found;
        upper += (words)found >> 8;
    }
    bytes rest = {0};
    for (; at < end; at += WIDTH) rest += look_up_both(block, sieve, at);
    pairs += (words)rest;
    upper += (words)rest >> 8;
    fold(pairs - (upper << 8), upper, sums);
}

static size_t sift(const engram_plane *shared_plane, size_t first, size_t end,
                   const engram_sieve *shared_sieve, float floor, engram_match *out)
{
    /* Copies, which no write to `out` can change, stay in registers. */
    const engram_plane plane = *shared_plane;
    const engram_sieve sieve = *shared_sieve;
    size_t block_size = plane.n_bytes * ENGRAM_VEC_BLOCK;
    engram_match *next = out;
    for (size_t row = first * ENGRAM_VEC_BLOCK; row < end * ENGRAM_VEC_BLOCK;
         row += ENGRAM_VEC_BLOCK) {
        const uint8_t *block = plane.blocks + row * plane.n_bytes;
        ints sums[PARTS] = {0};
        for (size_t at = 0; at < block_size; at += STRETCH)
            sum_stretch(block, &sieve, at, engram_min(at + STRETCH, block_size), sums);

        floats bounds[PARTS];
        UNROLLED for (size_t part = 0; part < PARTS; part++)
        {
            size_t at = row + part * LANES;
            floats sum = __builtin_convertvector(sums[part], floats);
            bounds[part] =
                (floats)load(plane.sign_scales + at) * (sieve.step * (sum - sieve.middle)) +
                (floats)load(plane.scales + at) * sieve.margin +
                (floats)load(plane.offsets + at) * sieve.lean;
        }
        next = emit(bounds, floor, row, next);
    }
    return (size_t)(next - out);
}

/* ---- Whole codes ---------------------------------------------------------------------------- */

/* Swaps the masked bits of b with the bits of a that lie `shift` higher. */
INLINE void swap_bits(bytes *a, bytes *b, int shift, uint8_t mask)
{
    bytes differing = ((bytes)((words)*a >> shift) ^ *b) & mask;
    *b ^= differing;
    *a ^= (bytes)((words)differing << shift);
}

/* Transposes WIDTH bytes of each plane into nibbles: those of bit j land in woven[j % 4], as its
 * low nibbles if j < 4. */
INLINE void weave(engram_code code, unsigned bits, size_t n_bytes, size_t at, bytes flips,
                  bytes woven[4])
{
    UNROLLED for (size_t plane = 0; plane < 3; plane++) woven[plane] =
        plane + 1 < bits ? load(code.sizes + plane * n_bytes + at) : (bytes){0};
    woven[3] = load(code.signs + at) ^ flips;
    swap_bits(&woven[0], &woven[1], 1, 0x55);
    swap_bits(&woven[2], &woven[3], 1, 0x55);
    swap_bits(&woven[0], &woven[2], 2, 0x33);
    swap_bits(&woven[1], &woven[3], 2, 0x33);
}

INLINE bytes levels_of_bit(bytes tables, const bytes woven[4], size_t bit)
{
    return look_up(tables, bit < 4 ? low_nibbles(woven[bit]) : high_nibbles(woven[bit - 4]));
}

static int32_t dot(engram_code code, unsigned bits, const engram_weights *weights)
{
    bytes tables = repeat(engram_levels_get(bits)->of), woven[4];
    ints sums[4] = {0};
    for (size_t at = 0; at < weights->n_bytes; at += WIDTH) {
        weave(code, bits, weights->n_bytes, at, load(weights->signs + at), woven);
        UNROLLED for (size_t bit = 0; bit < 8; bit++) sums[bit % 4] =
            multiply_add(sums[bit % 4], load(weights->sizes + bit * weights->stride + at),
                         levels_of_bit(tables, woven, bit));
    }
    return total(sums[0] + sums[1] + sums[2] + sums[3]);
}

/* It goes backwards, so that what the last register spills is then overwritten. */
static void expand(engram_code code, unsigned bits, size_t n_bytes, int8_t *levels)
{
    bytes tables = repeat(engram_levels_get(bits)->of), woven[4];
    for (size_t at = engram_pad(n_bytes, WIDTH); at > 0;) {
        at -= WIDTH;
        weave(code, bits, n_bytes, at, (bytes){0}, woven);
        UNROLLED for (size_t bit = 0; bit < 8; bit++)
            store(levels + bit * n_bytes + at, levels_of_bit(tables, woven, bit));
    }
}

/* ---- Matrices ------------------------------------------------------------------------------- */

/* One group of rows by n vectors, where n is 1 or 2: each load serves several products. */
INLINE void multiply_group(const uint8_t *group, size_t n_rows, const int8_t *vectors, size_t n,
                           size_t dim, int32_t *out)
{
    size_t stride = engram_pad(dim, ENGRAM_VEC_LINE);
    ints sums[2 * ENGRAM_MATRIX_GROUP] = {0};
    for (size_t at = 0; at < dim; at += WIDTH) {
        UNROLLED for (size_t i = 0; i < n * ENGRAM_MATRIX_GROUP; i++) sums[i] = multiply_add(
            sums[i], load(group + i / n * stride + at), load(vectors + i % n * dim + at));
    }
    UNROLLED for (size_t i = 0; i < n * ENGRAM_MATRIX_GROUP; i++) out[i % n * n_rows + i / n] =
        total(sums[i]);
}

static void multiply(const uint8_t *matrix, size_t n_rows, const int8_t *vectors, size_t n_vectors,
                     size_t dim, int32_t *out)
{
    for (size_t row = 0; row < n_rows; row += ENGRAM_MATRIX_GROUP) {
        const uint8_t *group = matrix + row * engram_pad(dim, ENGRAM_VEC_LINE);
        size_t i = 0;
        for (; i + 2 <= n_vectors; i += 2)
            multiply_group(group, n_rows, vectors + i * dim, 2, dim, out + i * n_rows + row);
        if (i < n_vectors)
            multiply_group(group, n_rows, vectors + i * dim, 1, dim, out + i * n_rows + row);
    }
}

#define KERNELS(name)                                                                              \
    {                                                                                              \
        name, unpack, score, sift, dot, expand, multiply                                           \
    }

#endif
