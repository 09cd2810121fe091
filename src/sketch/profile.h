/* What Engram has learnt about a model: whether its KV can be moved, and which heads retrieve. */
#ifndef ENGRAM_SKETCH_PROFILE_H
#define ENGRAM_SKETCH_PROFILE_H

#include "base/seal.h"
#include "kv/rope.h"
#include "kv/state.h"
#include "vec/quantiser.h"

enum { ENGRAM_RETRIEVAL_HEADS = 4 };

/* How one KV head's keys become search keys. Only the dimensions that RoPE turns slowly are kept:
 * they say what a token means wherever it stands, and the fast ones say where it stands. */
typedef struct {
    size_t layer, kv_head;
    uint16_t dims[ENGRAM_VEC_MAX_DIM];
    float mean[ENGRAM_VEC_MAX_DIM]; /* taken off every key, which no softmax can notice */
    engram_quantiser quantiser;     /* its dim counts the two arrays */
} engram_key_head;

typedef struct {
    size_t head; /* in its key head's layer */
    size_t key;  /* an index into the profile's keys, which query heads may share */
} engram_query_head;

typedef struct {
    bool splices;
    size_t n_keys, n_queries; /* 0 if it cannot search, and then it cannot splice either */
    engram_key_head keys[ENGRAM_RETRIEVAL_HEADS];
    engram_query_head queries[ENGRAM_RETRIEVAL_HEADS];
    engram_digest name; /* of its stored form, which search keys are tied to */
} engram_profile;

static inline bool engram_profile_searches(const engram_profile *profile)
{
    return profile->n_queries > 0;
}

/* Chooses the dimensions, and leaves the mean at zero. */
void engram_key_head_init(engram_key_head *head, const engram_geometry *geometry, size_t layer,
                          size_t kv_head);

/* Copies out the kept dimensions of a query, or of a key with RoPE undone. */
void engram_key_head_select(const engram_key_head *head, const float *whole, float *kept);

/* The same for a token's key in a state. `undo` is a rotor for that state's positions. */
void engram_key_head_extract(const engram_key_head *head, const engram_state *state,
                             const engram_rotor *undo, size_t token, float *kept);

/* Centres and codes the kept dimensions of a key. Returns the code's scale. */
engram_half engram_key_head_encode(const engram_key_head *head, const float *kept, uint8_t *code);

/* Replaces the contents of `out`. */
engram_status engram_profile_encode(const engram_profile *profile, const engram_digest *key,
                                    engram_buffer *out, engram_error *err);

/* Fails with ENGRAM_ERR_CORRUPT unless the bytes are a profile that fits the geometry. */
engram_status engram_profile_decode(const void *bytes, size_t n, const engram_digest *key,
                                    const engram_geometry *geometry, engram_profile *out,
                                    engram_error *err);

/* All that is kept of a model that only answers. Replaces the contents of `out`. */
engram_status engram_splices_encode(bool splices, const engram_digest *key, engram_buffer *out,
                                    engram_error *err);

engram_status engram_splices_decode(const void *bytes, size_t n, const engram_digest *key,
                                    bool *out, engram_error *err);

#endif
