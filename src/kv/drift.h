/* Drift: how a passage's KV differs when other passages come before it.
 *
 * Turning keys moves a passage only as far as RoPE can tell. The model also writes into keys and
 * values how far into its context a token is, so spliced passages all claim to be the first. Most
 * of what that costs an answer lies along one direction in each layer, in proportion to
 *
 *     log(where a token is put / where it was read)
 *
 * A drift is those directions, fitted by least squares. */
#ifndef ENGRAM_KV_DRIFT_H
#define ENGRAM_KV_DRIFT_H

#include "base/seal.h"
#include "kv/state.h"

/* Start from {0}. */
typedef struct {
    const engram_geometry *geometry; /* borrowed */
    float *slopes; /* for each layer, a token's keys with RoPE undone, and then its values */
    double weight; /* of what has been observed */
} engram_drift;

/* Starts one that changes nothing. Free it, even on failure. */
engram_status engram_drift_init(engram_drift *drift, const engram_geometry *geometry,
                                engram_error *err);
void engram_drift_free(engram_drift *drift);

/* Improves the fit with two states of the same tokens: read alone, and read after others. */
engram_status engram_drift_observe(engram_drift *drift, const engram_state *alone,
                                   const engram_state *after, engram_error *err);

/* Corrects a state from engram_splice(). `origins` says where each token was read; one that lies
 * there still stays as it is. */
engram_status engram_drift_apply(const engram_drift *drift, const engram_state *state,
                                 const size_t *origins, uint32_t n_threads, engram_error *err);

/* Replaces the contents of `out` with the drift, sealed under `key`. */
engram_status engram_drift_encode(const engram_drift *drift, const engram_digest *key,
                                  engram_buffer *out, engram_error *err);

/* Anything wrong with the bytes is ENGRAM_ERR_CORRUPT. On failure there is nothing to free. */
engram_status engram_drift_decode(const void *bytes, size_t size, const engram_digest *key,
                                  const engram_geometry *geometry, engram_drift *out,
                                  engram_error *err);

#endif
