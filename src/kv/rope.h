/* Applying and undoing RoPE on the host.
 *
 * llama.cpp can shift its own cache, but it rounds the keys again at every shift, and compounds
 * YaRN's gain. Engram stores keys unrotated and turns a fresh copy each time. */
#ifndef ENGRAM_KV_ROPE_H
#define ENGRAM_KV_ROPE_H

#include "kv/geometry.h"

typedef enum { ENGRAM_ROPE_APPLY, ENGRAM_ROPE_UNDO } engram_rope_direction;

/* Cosines and sines for a run of positions, shared by every layer and head. */
typedef struct {
    const engram_geometry *geometry;
    float *tables[ENGRAM_MAX_ROPES]; /* [token][cosine, sine][pair] */

    /* The same for tiles, as [pair][cosine, sine][stride], each run padded with a strip of zeros.
     */
    float *columns[ENGRAM_MAX_ROPES];
    size_t stride;
} engram_rotor;

/* Dimensions, counted from the rope's offset. */
typedef struct {
    size_t first, second;
} engram_pair;

static inline engram_pair engram_rope_pair(const engram_rope *rope, size_t j)
{
    return rope->split ? (engram_pair){j, j + rope->n_pairs} : (engram_pair){2 * j, 2 * j + 1};
}

/* Borrows the geometry. Returns false if out of memory; free the rotor either way. */
bool engram_rotor_init(engram_rotor *rotor, const engram_geometry *geometry, size_t first_position,
                       size_t n_tokens, engram_rope_direction direction);
void engram_rotor_free(engram_rotor *rotor);

/* Turns one head's key or query, for the run's token-th position. Thread-safe. */
void engram_rotor_turn(const engram_rotor *rotor, size_t layer, size_t token, float *head);

#endif
