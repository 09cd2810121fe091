#include "baselines.h"

#include <string.h>

enum { N_LEVELS = 16, TABLE = N_LEVELS * N_LEVELS, UNROLL = 4, STEP = 32 };

static void fill_table(const float *weights, const float *levels, float *table)
{
    for (size_t high = 0; high < N_LEVELS; high++)
        for (size_t low = 0; low < N_LEVELS; low++)
            table[high * N_LEVELS + low] = weights[0] * levels[low] + weights[1] * levels[high];
}

/* GCC would emulate gathers here, which takes twice as long as the plain loads. */
#ifndef __clang__
__attribute__((optimize("no-tree-loop-vectorize")))
#endif
void baseline_table_scan(const uint8_t *codes, size_t n_rows, size_t n_bytes, const float *weights,
                         const float *levels, float *scores)
{
    memset(scores, 0, n_rows * sizeof *scores);
    for (size_t byte = 0; byte < n_bytes; byte += 2) {
        /* The note fills all its tables first. Filling each as it is needed keeps it in L1. */
        float first[TABLE], second[TABLE];
        fill_table(weights + 2 * byte, levels, first);
        fill_table(weights + 2 * byte + 2, levels, second);

        const uint8_t *a = codes + byte * n_rows, *b = a + n_rows;
        size_t row = 0;
        for (; row + UNROLL <= n_rows; row += UNROLL) {
            /* One little-endian load fetches four codes, leaving the ports to the tables. */
            uint32_t x, y;
            memcpy(&x, a + row, sizeof x);
            memcpy(&y, b + row, sizeof y);
            for (size_t i = 0; i < UNROLL; i++)
                scores[row + i] += first[(uint8_t)(x >> 8 * i)] + second[(uint8_t)(y >> 8 * i)];
        }
        for (; row < n_rows; row++) scores[row] += first[a[row]] + second[b[row]];
    }
}

uint64_t baseline_read(const uint64_t *words, size_t n, size_t n_streams)
{
    uint64_t lanes[STEP] = {0}; /* the compiler keeps these in vector registers */
    size_t run = n / n_streams / STEP * STEP;
    for (size_t at = 0; at < run; at += STEP)
        for (size_t stream = 0; stream < n_streams; stream++)
            for (size_t i = 0; i < STEP; i++) lanes[i] ^= words[stream * run + at + i];

    uint64_t all = 0;
    for (size_t i = 0; i < STEP; i++) all ^= lanes[i];
    for (size_t i = run * n_streams; i < n; i++) all ^= words[i];
    return all;
}
