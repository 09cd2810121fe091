#include "vec/index/query.h"

#include "base/number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The bound lies so many standard deviations above the signs' estimate. */
#define CONFIDENCE 2.5F

static void *allocate_lines(size_t size)
{
    return aligned_alloc(ENGRAM_VEC_LINE, engram_pad(size, ENGRAM_VEC_LINE));
}

bool engram_query_init(engram_query *query, size_t padded)
{
    size_t stride = engram_pad(padded / 8, ENGRAM_VEC_LINE);
    size_t size = 9 * stride + padded + ENGRAM_VEC_LINE;
    uint8_t *bytes = allocate_lines(size);
    *query = (engram_query){.padded = padded};
    if (!bytes) return false;
    memset(bytes, 0, size);
    query->weights = (engram_weights){padded / 8, stride, bytes, bytes + stride};
    query->levels = (int8_t *)bytes + 9 * stride;
    return true;
}

void engram_query_free(engram_query *query)
{
    free(query->weights.signs);
    *query = (engram_query){0};
}

/* Returns the sum of the squares. */
static int32_t split(const int8_t *restrict levels, size_t n, uint8_t bit, uint8_t *restrict signs,
                     uint8_t *restrict sizes)
{
    int32_t energy = 0;
    for (size_t i = 0; i < n; i++) {
        signs[i] |= levels[i] < 0 ? bit : 0;
        sizes[i] = (uint8_t)(levels[i] < 0 ? -levels[i] : levels[i]);
        energy += levels[i] * levels[i];
    }
    return energy;
}

void engram_query_set(engram_query *query, float scale, float lean)
{
    const engram_weights *w = &query->weights;
    int32_t energy = 0;
    memset(w->signs, 0, w->n_bytes);
    for (size_t bit = 0; bit < 8; bit++)
        energy += split(query->levels + bit * w->n_bytes, w->n_bytes, (uint8_t)(1U << bit),
                        w->signs, w->sizes + bit * w->stride);
    query->scale = scale;
    query->lean = lean;
    query->length = scale * sqrtf((float)energy);
}

bool engram_sieve_init(engram_sieve *sieve, size_t n_bytes)
{
    *sieve = (engram_sieve){.low = allocate_lines(n_bytes * 2 * 16)};
    if (sieve->low) sieve->high = sieve->low + n_bytes * 16;
    return sieve->low != NULL;
}

void engram_sieve_free(engram_sieve *sieve)
{
    free(sieve->low);
    *sieve = (engram_sieve){0};
}

static int heaviest_nibble(const int8_t *levels, size_t n_bytes)
{
    int most = 1;
    for (size_t i = 0; i < n_bytes; i++) {
        int sum = 0;
        for (size_t bit = 0; bit < 4; bit++) sum += abs(levels[bit * n_bytes + i]);
        most = sum > most ? sum : most;
    }
    return most;
}

/* An entry is the sum of the weights whose signs agree with its index's bits. Eight entries are
 * made at once, as the bytes of a word. `factor` has 16 bits of fraction. Returns the sum of all.
 */
static uint64_t fill_tables(const int8_t *levels, size_t n_bytes, uint64_t factor, uint8_t *tables)
{
    const uint64_t ones = 0x0101010101010101;
    const uint64_t has_bit[4][2] = {{0x0100010001000100, 0x0100010001000100},
                                    {0x0101000001010000, 0x0101000001010000},
                                    {0x0101010100000000, 0x0101010100000000},
                                    {0, ones}};
    uint64_t total = 0;
    for (size_t i = 0; i < n_bytes; i++) {
        uint64_t table[2] = {0};
        for (size_t bit = 0; bit < 4; bit++) {
            int8_t level = levels[bit * n_bytes + i];
            uint64_t weight = ((uint64_t)abs(level) * factor + 0x8000) >> 16;
            uint64_t flip = ones * (level >= 0);
            table[0] += weight * (has_bit[bit][0] ^ flip);
            table[1] += weight * (has_bit[bit][1] ^ flip);
            total += weight;
        }
        memcpy(tables + i * sizeof table, table, sizeof table);
    }
    return total;
}

void engram_sieve_set(engram_sieve *sieve, const int8_t *levels, size_t n_bytes, float scale)
{
    const int8_t *upper = levels + 4 * n_bytes;
    size_t heaviest = engram_max((size_t)heaviest_nibble(levels, n_bytes),
                                 (size_t)heaviest_nibble(upper, n_bytes));
    uint64_t factor = ((ENGRAM_SIEVE_MAX - 2) << 16) / heaviest; /* rounding four can add 2 */
    uint64_t total = fill_tables(levels, n_bytes, factor, sieve->low) +
                     fill_tables(upper, n_bytes, factor, sieve->high);
    sieve->middle = (float)total / 2;
    sieve->step = 2 * scale * (0x1p16F / (float)factor);
}

void engram_sieve_for_signs(engram_sieve *sieve, const engram_query *query, unsigned bits)
{
    const engram_levels *levels = engram_levels_get(bits);
    engram_sieve_set(sieve, query->levels, query->weights.n_bytes, query->scale * levels->gain);
    sieve->margin = engram_query_allowance(query, bits).margin;
    sieve->lean = query->lean;
}

engram_allowance engram_query_allowance(const engram_query *query, unsigned bits)
{
    const engram_levels *levels = engram_levels_get(bits);
    return (engram_allowance){query->scale * levels->gain / engram_levels_get(1)->gain,
                              CONFIDENCE * levels->noise * query->length};
}
