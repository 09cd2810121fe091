/* A query in the forms that the kernels take. */
#ifndef ENGRAM_VEC_INDEX_QUERY_H
#define ENGRAM_VEC_INDEX_QUERY_H

#include "vec/kernels.h"

typedef struct {
    size_t padded;
    int8_t *levels; /* with slack; the rotated query is these times `scale` */
    engram_weights weights;
    float scale, lean;
    float length;
} engram_query;

/* Returns false if out of memory. */
bool engram_query_init(engram_query *query, size_t padded);
void engram_query_free(engram_query *query);

/* Completes a query whose levels have been written. */
void engram_query_set(engram_query *query, float scale, float lean);

/* Likewise, for planes of n_bytes. */
bool engram_sieve_init(engram_sieve *sieve, size_t n_bytes);
void engram_sieve_free(engram_sieve *sieve);

/* Makes a sieve estimate `scale` times the dot product of 8 * n_bytes levels with a row's signs.
 * The margin and lean are left to the caller. */
void engram_sieve_set(engram_sieve *sieve, const int8_t *levels, size_t n_bytes, float scale);

/* Makes one bound a query's scores from the signs of codes of so many bits. */
void engram_sieve_for_signs(engram_sieve *sieve, const engram_query *query, unsigned bits);

/* What turns a query's dot product with a row's signs, as a 1-bit code, into the same bound. */
typedef struct {
    float step, margin;
} engram_allowance;

engram_allowance engram_query_allowance(const engram_query *query, unsigned bits);

#endif
