/* FlashHadamard for short vectors, such as one attention head's keys: four bits per dimension,
 * packed as nibbles, with nothing to train and nothing to allocate. */
#ifndef ENGRAM_VEC_QUANTISER_H
#define ENGRAM_VEC_QUANTISER_H

#include "vec/rotation.h"

enum { ENGRAM_VEC_MAX_DIM = 128, ENGRAM_VEC_LEVEL_OFFSET = 128 };

typedef struct {
    size_t dim;    /* of the input */
    size_t padded; /* of a code, which takes half as many bytes */
    uint32_t rotation[ENGRAM_VEC_MAX_DIM];
} engram_quantiser;

/* A query, rotated like the codes. Its inner product with a row is estimated as
 * scale * row's scale * (sum of weight * level - bias). */
typedef struct {
    int8_t weights[ENGRAM_VEC_MAX_DIM]; /* of each eight dimensions, the even ones first */
    int32_t bias;
    float scale;
} engram_vec_query;

/* The levels in ascending order, which is how these codes number them, plus
 * ENGRAM_VEC_LEVEL_OFFSET: CPUs multiply unsigned by signed. */
void engram_quantiser_levels(uint8_t levels[16]);

/* 1 <= dim <= ENGRAM_VEC_MAX_DIM. */
void engram_quantiser_init(engram_quantiser *q, size_t dim, uint64_t seed);

/* Writes q->padded / 2 bytes, even dimensions in the low nibbles. Returns the row's scale, which
 * makes its inner product with itself exact. A vector that is zero or not finite gets scale 0. */
float engram_quantiser_encode(const engram_quantiser *q, const float *vector, uint8_t *code);

void engram_quantiser_query(const engram_quantiser *q, const float *vector, engram_vec_query *out);

#endif
