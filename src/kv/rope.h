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
} engram_rotor;

/* Borrows the geometry. Returns false if out of memory; free the rotor either way. */
bool engram_rotor_init(engram_rotor *rotor, const engram_geometry *geometry, size_t first_position,
                       size_t n_tokens, engram_rope_direction direction);
void engram_rotor_free(engram_rotor *rotor);

/* Turns one head's key or query, for the run's token-th position. Thread-safe. */
void engram_rotor_turn(const engram_rotor *rotor, size_t layer, size_t token, float *head);

#endif
