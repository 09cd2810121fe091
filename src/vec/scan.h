/* A table of FlashHadamard codes, and its exhaustive search by inner product. */
#ifndef ENGRAM_VEC_SCAN_H
#define ENGRAM_VEC_SCAN_H

#include "base/buffer.h"
#include "vec/kernels.h"

/* Start from {.padded = the quantiser's}. */
typedef struct {
    size_t padded, n_rows;
    engram_buffer blocks, scales;
} engram_codes;

/* Returns false if out of memory. `scale` is finite. */
bool engram_codes_append(engram_codes *codes, const uint8_t *code, float scale);
void engram_codes_free(engram_codes *codes);

/* Writes each query's best k rows, in no order, to out[query * k ...], with their estimated inner
 * products. 1 <= k <= codes->n_rows. The result depends on neither the threads nor the kernels.
 * Returns false if out of memory. Any number of scans may share the codes. */
bool engram_codes_scan(const engram_codes *codes, const engram_vec_query *queries, size_t n_queries,
                       size_t k, uint32_t n_threads, engram_match *out);

typedef struct {
    const uint32_t *of_rows; /* each row's group */
    size_t n;
} engram_row_groups;

/* Writes to out[query * groups.n + group] the greatest of that group's estimated inner products, or
 * `floor` if none is above it. Otherwise as engram_codes_scan(). */
bool engram_codes_scan_groups(const engram_codes *codes, engram_row_groups groups,
                              const engram_vec_query *queries, size_t n_queries, float floor,
                              uint32_t n_threads, float *out);

#endif
