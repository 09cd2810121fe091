/* The finer copy of each row that reranking reads. It is never in memory: its place is in the
 * index's own file, or until it is saved there, in a nameless temporary one. Each has its own
 * checksum, so that opening an index need not read them all. */
#ifndef ENGRAM_VEC_INDEX_ORIGINALS_H
#define ENGRAM_VEC_INDEX_ORIGINALS_H

#include "vec/index/coder.h"

typedef struct {
    engram_vec_rerank kind;
    size_t size;       /* of one, a multiple of 8; 0 if there are none */
    int file;          /* or -1 */
    _Atomic int spill; /* likewise; it is opened while searches run */
} engram_originals;

void engram_originals_init(engram_originals *originals, const engram_settings *settings);
void engram_originals_free(engram_originals *originals);

/* `rotated` is what engram_coder_row() made of the vector. */
void engram_original_pack(const engram_originals *originals, const engram_coder *coder, uint64_t id,
                          const float *vector, const float *rotated, void *out);

/* Writes n originals to the temporary file, and tells their places. */
engram_status engram_originals_spill(engram_originals *originals, const void *packed, size_t n,
                                     uint64_t *places, engram_error *err);

/* Reads and checks the original of the row with this id. */
engram_status engram_original_read(const engram_originals *originals, uint64_t place, uint64_t id,
                                   void *out, engram_error *err);

/* The dot product of an SQ8 original's residual with a rotated query. */
float engram_original_dot(const engram_coder *coder, const void *original, const float *rotated);

/* The metric itself, between a float original and a query; negated under L2. */
double engram_original_measure(const engram_coder *coder, const void *original, const float *query);

#endif
