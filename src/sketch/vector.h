/* One vector for a whole passage, as it is stored: a fingerprint or an embedding. */
#ifndef ENGRAM_SKETCH_VECTOR_H
#define ENGRAM_SKETCH_VECTOR_H

#include "base/seal.h"

/* Vectors can be compared only within one space. */
typedef struct {
    engram_digest name; /* of all that decides the vector of a given text */
    size_t dim;
} engram_vector_space;

/* Replaces the contents of `out`. A byte is kept of each number; any that is not finite makes the
 * whole vector zero. */
engram_status engram_vector_encode(const engram_vector_space *space, const engram_digest *passage,
                                   const float *vector, engram_buffer *out, engram_error *err);

/* Fails with ENGRAM_ERR_CORRUPT unless the bytes are that passage's vector in that space. */
engram_status engram_vector_decode(const engram_vector_space *space, const engram_digest *passage,
                                   const void *bytes, size_t size, float *vector,
                                   engram_error *err);

/* Scales to length 1, unless the vector is zero. */
void engram_vector_normalise(float *vector, size_t dim);

float engram_vector_dot(const float *a, const float *b, size_t dim);

#endif
