/* A lens turns a token's values into a short unit vector, which lies near those of tokens that mean
 * the same. It takes a few early heads, and whitens the main directions of each. */
#ifndef ENGRAM_SKETCH_LENS_H
#define ENGRAM_SKETCH_LENS_H

#include "base/seal.h"
#include "kv/queries.h"
#include "kv/state.h"
#include "vec/quantiser.h"

enum { ENGRAM_LENS_HEADS = 3, ENGRAM_LENS_AXES = 32, ENGRAM_LENS_MAX_INPUT = 128 };

typedef struct {
    size_t layer, kv_head;
    size_t dim; /* of the head's first values, which are all that it looks at */
    float mean[ENGRAM_LENS_MAX_INPUT];
    float axes[ENGRAM_LENS_AXES][ENGRAM_LENS_MAX_INPUT];
} engram_lens_head;

typedef struct {
    size_t n_heads;
    engram_lens_head heads[ENGRAM_LENS_HEADS];
    engram_digest name; /* of its stored form, which value codes are tied to */
} engram_lens;

/* Of what n heads make together. */
engram_quantiser engram_lens_quantiser(size_t n_heads);

/* Writes a head's ENGRAM_LENS_AXES coordinates, from that head's values. */
void engram_lens_head_project(const engram_lens_head *head, const float *values, float *out);

/* Copies out the values that a head looks at, for one token of a state. */
void engram_lens_head_extract(const engram_lens_head *head, const engram_state *state, size_t token,
                              float *values);

/* Borrows those of one token of a query. */
const float *engram_lens_head_values(const engram_lens_head *head, const engram_geometry *geometry,
                                     const engram_queries *queries, size_t token);

/* Replaces the contents of `out`. */
engram_status engram_lens_encode(const engram_lens *lens, const engram_digest *key,
                                 engram_buffer *out, engram_error *err);

/* Fails with ENGRAM_ERR_CORRUPT unless the bytes are a lens that fits the geometry. */
engram_status engram_lens_decode(const void *bytes, size_t n, const engram_digest *key,
                                 const engram_geometry *geometry, engram_lens *out,
                                 engram_error *err);

#endif
