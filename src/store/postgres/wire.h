/* Values in PostgreSQL's binary form, which is big-endian. Pure functions on buffers. */
#ifndef ENGRAM_STORE_POSTGRES_WIRE_H
#define ENGRAM_STORE_POSTGRES_WIRE_H

#include "base/buffer.h"

/* The built-in types' numbers, which never change. */
typedef enum {
    PG_INFERRED = 0,
    PG_BOOL = 16,
    PG_BYTEA = 17,
    PG_INT8 = 20,
    PG_INT2 = 21,
    PG_INT4 = 23,
    PG_TEXT = 25,
    PG_NUMERIC = 1700
} pg_type;

/* A truth, an integer, or the whole part of a numeric, as sum() and avg() give. Anything else is 0,
 * and what is too large saturates. */
int64_t engram_wire_integer(pg_type type, const void *bytes, size_t size);

/* A real; 0 if it is not one. */
float engram_wire_real(const void *bytes, size_t size);

/* An array of PG_INT4 or PG_INT8 is this header, and then n elements. */
void engram_wire_start_array(engram_buffer *out, pg_type type, size_t n);
void engram_wire_put_element(engram_buffer *out, pg_type type, int64_t value);

/* pgvector's type. Reading fails unless it has just these dimensions. */
enum { PG_MAX_DIM = 16000 };
void engram_wire_put_vector(engram_buffer *out, const float *vector, size_t dim);
bool engram_wire_vector(const void *bytes, size_t size, float *vector, size_t dim);

#endif
