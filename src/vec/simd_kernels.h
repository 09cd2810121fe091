/* The kernels, written once for registers of any width. See vec/simd.h. */
#ifndef ENGRAM_VEC_SIMD_KERNELS_H
#define ENGRAM_VEC_SIMD_KERNELS_H

#include "base/number.h"
#include "vec/simd.h"

#include <string.h>

#define UNROLLED _Pragma("GCC unroll 8")
#define ROLLED _Pragma("GCC unroll 1") /* where unrolling would run out of registers */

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

static size_t score(const engram_scan_tile *tile, const engram_vec_query *query, float floor,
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

    /* Blocks, far apart, that are sifted at once. They share each load of the tables, and a core
     * fetches several streams faster than one, however that is prefetched. */
    STREAMS = 4
};

/* Pairs of rows are summed as one word, and the upper rows alone as well, which is taken out again
 * at the end: cheaper than widening both. */
typedef struct {
    words pairs, upper;
} tally;

INLINE void sum_step(const uint8_t *const blocks[], size_t n, const engram_sieve *sieve,
                     size_t start, size_t size, tally tallies[])
{
    bytes found[STREAMS] = {0};
    ROLLED for (size_t at = 0; at < size; at += WIDTH)
    {
        bytes low = load(sieve->low + start + at), high = load(sieve->high + start + at);
        UNROLLED for (size_t i = 0; i < n; i++)
        {
            bytes signs = load(blocks[i] + start + at);
            found[i] += look_up(low, low_nibbles(signs)) + look_up(high, high_nibbles(signs));
        }
    }
    UNROLLED for (size_t i = 0; i < n; i++)
    {
        tallies[i].pairs += (words)found[i];
        tallies[i].upper += (words)found[i] >> 8;
    }
}

INLINE void sum_stretch(const uint8_t *const blocks[], size_t n, const engram_sieve *sieve,
                        size_t at, size_t end, ints sums[][PARTS])
{
    tally tallies[STREAMS] = {0};
    for (; at + STEP <= end; at += STEP) sum_step(blocks, n, sieve, at, STEP, tallies);
    for (; at < end; at += ENGRAM_VEC_LINE)
        sum_step(blocks, n, sieve, at, ENGRAM_VEC_LINE, tallies);
    UNROLLED for (size_t i = 0; i < n; i++)
        fold(tallies[i].pairs - (tallies[i].upper << 8), tallies[i].upper, sums[i]);
}

/* Sifts n blocks that start `gap` rows apart, each to its own output. */
INLINE void sift_blocks(const engram_plane *plane, size_t row, size_t gap, size_t n,
                        const engram_sieve *sieve, float floor, engram_match *outs[])
{
    const uint8_t *blocks[STREAMS];
    UNROLLED for (size_t i = 0; i < n; i++) blocks[i] =
        plane->blocks + (row + i * gap) * plane->n_bytes;
    ints sums[STREAMS][PARTS] = {0};
    for (size_t at = 0, size = plane->n_bytes * ENGRAM_VEC_BLOCK; at < size; at += STRETCH)
        sum_stretch(blocks, n, sieve, at, engram_min(at + STRETCH, size), sums);

    UNROLLED for (size_t i = 0; i < n; i++)
    {
        floats bounds[PARTS];
        UNROLLED for (size_t part = 0; part < PARTS; part++)
        {
            size_t at = row + i * gap + part * LANES;
            floats sum = __builtin_convertvector(sums[i][part], floats);
            bounds[part] =
                (floats)load(plane->sign_scales + at) * (sieve->step * (sum - sieve->middle)) +
                (floats)load(plane->scales + at) * sieve->margin +
                (floats)load(plane->offsets + at) * sieve->lean;
        }
        outs[i] = emit(bounds, floor, row + i * gap, outs[i]);
    }
}

static size_t sift(const engram_plane *shared_plane, size_t first, size_t end,
                   const engram_sieve *shared_sieve, float floor, engram_match *out)
{
    /* Copies, which no write to `out` can change, stay in registers. */
    const engram_plane plane = *shared_plane;
    const engram_sieve sieve = *shared_sieve;
    size_t start = first * ENGRAM_VEC_BLOCK, gap = (end - first) / STREAMS * ENGRAM_VEC_BLOCK;
    engram_match *outs[STREAMS];
    UNROLLED for (size_t i = 0; i < STREAMS; i++) outs[i] = out + i * gap;
    for (size_t row = start; row < start + gap; row += ENGRAM_VEC_BLOCK)
        sift_blocks(&plane, row, gap, STREAMS, &sieve, floor, outs);

    engram_match *next = outs[0];
    UNROLLED for (size_t i = 1; i < STREAMS; i++) for (const engram_match *match = out + i * gap;
                                                       match < outs[i]; match++) *next++ = *match;
    for (size_t row = start + STREAMS * gap; row < end * ENGRAM_VEC_BLOCK; row += ENGRAM_VEC_BLOCK)
        sift_blocks(&plane, row, 0, 1, &sieve, floor, &next);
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

INLINE int32_t dot_of(engram_code code, unsigned bits, const engram_weights *weights)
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

static int32_t dot(engram_code code, unsigned bits, const engram_weights *weights)
{
    if (bits == 1) return dot_of(code, 1, weights);
    return bits == 2 ? dot_of(code, 2, weights) : dot_of(code, 4, weights);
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
