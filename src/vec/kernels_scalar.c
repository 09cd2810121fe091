/* The kernels at their plainest: the definition that the others are tested against. */
#include "vec/kernels.h"

#include "base/number.h"

static void unpack(const uint8_t *codes, size_t n_lines, const uint8_t table[16], uint8_t *levels)
{
    for (size_t line = 0; line < n_lines; line++) {
        for (size_t i = 0; i < ENGRAM_VEC_LINE; i++) {
            levels[i] = table[codes[i] & 15];
            levels[ENGRAM_VEC_LINE + i] = table[codes[i] >> 4];
        }
        codes += ENGRAM_VEC_LINE;
        levels += (size_t)2 * ENGRAM_VEC_LINE;
    }
}

static size_t score(const engram_scan_tile *tile, const engram_vec_query *query, float floor,
                    engram_match *out)
{
    size_t n = 0;
    for (size_t row = 0; row < tile->n_blocks * ENGRAM_VEC_BLOCK; row++) {
        const uint8_t *levels = tile->levels + row % ENGRAM_VEC_BLOCK * ENGRAM_VEC_WORD +
                                row / ENGRAM_VEC_BLOCK * tile->n_words * ENGRAM_VEC_LINE;
        int32_t sum = -query->bias;
        for (size_t word = 0; word < tile->n_words; word++, levels += ENGRAM_VEC_LINE)
            for (size_t i = 0; i < ENGRAM_VEC_WORD; i++)
                sum += levels[i] * query->weights[word * ENGRAM_VEC_WORD + i];

        float scaled = (float)sum * tile->scales[row];
        if (scaled > floor) out[n++] = (engram_match){scaled, tile->first_row + (uint32_t)row};
    }
    return n;
}

static size_t sift(const engram_plane *plane, size_t first, size_t end, const engram_sieve *sieve,
                   float floor, engram_match *out)
{
    size_t n = 0, block_size = plane->n_bytes * ENGRAM_VEC_BLOCK;
    for (size_t row = first * ENGRAM_VEC_BLOCK; row < end * ENGRAM_VEC_BLOCK; row++) {
        const uint8_t *signs =
            plane->blocks + row / ENGRAM_VEC_BLOCK * block_size + engram_plane_lane(row);
        int32_t sum = 0;
        for (size_t at = 0; at < block_size; at += ENGRAM_VEC_BLOCK)
            sum += sieve->low[at + (signs[at] & 15)] + sieve->high[at + (signs[at] >> 4)];

        float bound = plane->sign_scales[row] * (sieve->step * ((float)sum - sieve->middle)) +
                      plane->scales[row] * sieve->margin + plane->offsets[row] * sieve->lean;
        if (bound > floor) out[n++] = (engram_match){bound, (uint32_t)row};
    }
    return n;
}

static unsigned nibble_at(engram_code code, unsigned bits, size_t n_bytes, size_t byte, size_t bit)
{
    unsigned nibble = code.signs[byte] >> bit & 1 ? ENGRAM_VEC_NEGATIVE : 0;
    for (size_t plane = 0; plane + 1 < bits; plane++)
        nibble |= (code.sizes[plane * n_bytes + byte] >> bit & 1U) << plane;
    return nibble;
}

static int32_t dot(engram_code code, unsigned bits, const engram_weights *weights)
{
    const int8_t *level_of = engram_levels_get(bits)->of;
    int32_t sum = 0;
    for (size_t bit = 0; bit < 8; bit++) {
        for (size_t byte = 0; byte < weights->n_bytes; byte++) {
            int32_t product = level_of[nibble_at(code, bits, weights->n_bytes, byte, bit)] *
                              weights->sizes[bit * weights->stride + byte];
            sum += weights->signs[byte] >> bit & 1 ? -product : product;
        }
    }
    return sum;
}

static void expand(engram_code code, unsigned bits, size_t n_bytes, int8_t *levels)
{
    const int8_t *level_of = engram_levels_get(bits)->of;
    for (size_t bit = 0; bit < 8; bit++)
        for (size_t byte = 0; byte < n_bytes; byte++)
            *levels++ = level_of[nibble_at(code, bits, n_bytes, byte, bit)];
}

static void multiply(const uint8_t *matrix, size_t n_rows, const int8_t *vectors, size_t n_vectors,
                     size_t dim, int32_t *out)
{
    size_t stride = engram_pad(dim, ENGRAM_VEC_LINE);
    for (size_t vector = 0; vector < n_vectors; vector++) {
        for (size_t row = 0; row < n_rows; row++) {
            int32_t sum = 0;
            for (size_t i = 0; i < dim; i++)
                sum += matrix[row * stride + i] * vectors[vector * dim + i];
            *out++ = sum;
        }
    }
}

const engram_vec_kernels engram_vec_kernels_scalar = {"scalar", unpack, score,   sift,
                                                      dot,      expand, multiply};
