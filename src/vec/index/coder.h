/* From vectors to codes. A row is its residual from the centre, rotated and rounded. Under every
 * metric, rows rank by
 *     score = query . residual + lean * offset,
 * with an offset for each row and a lean for each query. Neither vector then holds the part that
 * all have in common, which would otherwise drown their differences in rounding. */
#ifndef ENGRAM_VEC_INDEX_CODER_H
#define ENGRAM_VEC_INDEX_CODER_H

#include "vec/index/settings.h"

enum { ENGRAM_SPREAD_GROUP = 16 };

typedef struct {
    size_t dim, padded;
    unsigned bits;
    engram_vec_metric metric;
    uint32_t *rotations;
    float *centre;
    float *spreads; /* FH-16's scale for each group of rotated coordinates; NULL in the base lane */
} engram_coder;

/* What the user is told for a score is constant + factor * score, negated under L2. */
typedef struct {
    float lean;
    double constant, factor;
} engram_terms;

/* The centre starts at zero. Returns false if out of memory. */
bool engram_coder_init(engram_coder *coder, const engram_settings *settings);
void engram_coder_free(engram_coder *coder);

/* Takes the centre and spreads from the typical ones of n vectors, whose list it overwrites. */
bool engram_coder_fit(engram_coder *coder, const float **vectors, size_t n);

/* Fails if a vector cannot be coded, calling it "`noun` `number`". */
engram_status engram_coder_check(const engram_coder *coder, const float *vector, const char *noun,
                                 uint64_t number, engram_error *err);

/* Each rotates a vector into the first half of `work`, which has 2 * padded floats, or returns
 * false if it cannot be coded. */
bool engram_coder_row(const engram_coder *coder, const float *vector, float *work, float *offset);
bool engram_coder_query(const engram_coder *coder, const float *vector, float *work,
                        engram_terms *terms);

/* Rows are divided by the spreads, and so queries are multiplied. `out` may be `in`. */
void engram_coder_spread(const engram_coder *coder, bool divide, const float *in, float *out);

/* Rounds n rotated coordinates to `bits` planes, the signs first, and returns their scale.
 * `nibbles` is room for n bytes. */
float engram_planes_encode(const float *x, size_t n, unsigned bits, uint8_t *nibbles,
                           uint8_t *planes);

#endif
