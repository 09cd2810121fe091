/* One vector for a whole passage, as it is stored: a fingerprint or an embedding. */
#ifndef ENGRAM_SKETCH_VECTOR_H
#define ENGRAM_SKETCH_VECTOR_H

#include "base/seal.h"

/* Vectors can be compared only within one space. */
typedef struct {
    engram_digest name; /* of all that decides the vector of a given text */
    size_t dim;
} engram_vector_space;

/* Replaces the contents of `out`. A byte is kept of each number; any that is beyond 2^40, or
 * not finite, makes the whole vector zero. */
engram_status engram_vector_encode(const engram_vector_space *space, const engram_digest *passage,
                                   const float *vector, engram_buffer *out, engram_error *err);

/* Fails with ENGRAM_ERR_CORRUPT unless the bytes are that passage's vector in that space. */
engram_status engram_vector_decode(const engram_vector_space *space, const engram_digest *passage,
                                   const void *bytes, size_t size, float *vector,
                                   engram_error *err);

/* Appends the floats of a stored vector, whosever it is, or nothing if it is damaged. */
void engram_vector_unseal(const void *bytes, size_t size, engram_buffer *out);

/* The numbers alone, in that same form: an f32 step, and an int8 for each. */
void engram_vector_put(engram_buffer *out, const float *vector, size_t dim);
void engram_vector_read(engram_reader *r, float *vector, size_t dim);

/* Leaves what putting and reading would. */
void engram_vector_round(float *vector, size_t dim);

#endif
