/* EGR1, the certificate of the package engram-kv. docs/formats.md lays it out. */
#ifndef ENGRAM_EXCHANGE_EGR1_H
#define ENGRAM_EXCHANGE_EGR1_H

#include "base/buffer.h"

enum { ENGRAM_EGR1_MAX_DESCRIPTION = 256, ENGRAM_EGR1_MAX_ID = 64 };

typedef struct {
    const void *halves; /* at any alignment */
    size_t dim;         /* 0 if there is none; at most 65,535 */
} engram_egr1_vector;

/* Its SVD vectors are passed over, and written as zeros: each needs a basis that no file holds. */
typedef struct {
    char corpus_hash[32 + 1], created[20 + 1], model[16 + 1];
    char description[ENGRAM_EGR1_MAX_DESCRIPTION + 1], id[ENGRAM_EGR1_MAX_ID + 1]; /* UTF-8 */
    bool has_basis;  /* it came from `encode`, and is not a summary or a chunk */
    uint32_t length; /* of the whole text in characters, unless it has a basis */
    float norm;
    engram_egr1_vector fourier, fourier_v2;
} engram_egr1;

bool engram_egr1_recognise(const void *bytes, size_t n);

/* Appends the file's bytes. */
engram_status engram_egr1_write(const engram_egr1 *file, engram_buffer *out, engram_error *err);

/* *out borrows the bytes for its vectors, whose numbers are finite. */
engram_status engram_egr1_parse(const void *bytes, size_t n, engram_egr1 *out, engram_error *err);

#endif
