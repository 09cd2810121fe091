/* What Engram can do with a model, and what that costs. It needs no store, and changes none. */
#ifndef ENGRAM_MEMORY_APPRAISAL_H
#define ENGRAM_MEMORY_APPRAISAL_H

#include "memory/handle.h"

typedef struct {
    const char *name; /* borrowed from the handle */
    engram_model_facts facts;
    size_t max_tokens;
    size_t n_layers[ENGRAM_N_BANKS]; /* that have a cache of their own */
    const engram_geometry *geometry; /* NULL if it has none; borrowed from the handle */

    /* Each test's measure is NaN if it could not be taken. */
    bool resumes, splices, searches;
    double resuming_divergence, splicing_divergence, key_drift;
    const char *fingerprints; /* what they are taken from, or NULL */

    /* If it resumes: a prefix's bytes for each token, and at the most for a snapshot. */
    const engram_type *cache_type; /* NULL if it does not attend */
    size_t token_size, snapshot_size;

    /* If it splices. Borrowed from the handle. */
    const engram_codebook *codebook;
} engram_appraisal;

/* Runs the self-tests on the handle's model, and fits its codec unless that is remembered. */
engram_status engram_appraise(engram *memory, engram_appraisal *out, engram_error *err);

#endif
