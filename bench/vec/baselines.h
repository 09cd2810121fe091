/* The loops that libengram_vec is measured against. baselines.py calls them. */
#ifndef ENGRAM_BENCH_VEC_BASELINES_H
#define ENGRAM_BENCH_VEC_BASELINES_H

#include "engram.h"

/* Scores every row as the FlashHadamard note does. `codes` is a [byte][row] matrix of n_bytes
 * columns, an even number, with the even coordinate in the low nibble. `weights` has one float for
 * each coordinate, and `levels` 16. */
ENGRAM_API void baseline_table_scan(const uint8_t *codes, size_t n_rows, size_t n_bytes,
                                    const float *weights, const float *levels, float *scores);

/* Reads n words in n_streams runs side by side, and returns their XOR so that none is left out. */
ENGRAM_API uint64_t baseline_read(const uint64_t *words, size_t n, size_t n_streams);

#endif
