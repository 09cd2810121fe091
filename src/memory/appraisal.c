#include "memory/appraisal.h"

#include "memory/selftest.h"
#include "model/pool.h"

#include <math.h>

/* A test that cannot be run is one that the model fails. */
static engram_status forgive(engram_status st, double *measure)
{
    if (st != ENGRAM_ERR_UNSUPPORTED) return st;
    *measure = NAN;
    return ENGRAM_OK;
}

static engram_status appraise_prefixes(engram_engine *engine, engram_appraisal *a,
                                       engram_error *err)
{
    engram_context *context = NULL;
    engram_status st = engram_need_context(engine, ENGRAM_FOR_PREFILL, 1, &context, err);
    if (st != ENGRAM_OK) return st;
    a->facts = engram_model_facts_of(engine->model);
    const engram_image *pattern = engram_context_pattern(context);
    if (!pattern) return ENGRAM_OK;

    size_t sizes[ENGRAM_N_BANKS];
    for (engram_bank_kind kind = 0; kind < ENGRAM_N_BANKS; kind++) {
        a->n_layers[kind] = pattern->banks[kind].shape.n_layers;
        sizes[kind] = engram_bank_token_size(&pattern->banks[kind].shape);
    }
    a->cache_type = engram_image_type(pattern, ENGRAM_KEYS);
    a->token_size = sizes[ENGRAM_FULL];
    a->snapshot_size = a->facts.window * sizes[ENGRAM_WINDOW] + sizes[ENGRAM_RECURRENT];
    st = engram_measure_resuming(engine, context, &a->resuming_divergence, err);
    st = forgive(st, &a->resuming_divergence);
    a->resumes = a->resuming_divergence <= ENGRAM_MAX_RESUMING_DIVERGENCE;
    engram_drop_context(engine, ENGRAM_FOR_PREFILL);
    return st;
}

static engram_status appraise_passages(engram_engine *engine, engram_appraisal *a,
                                       engram_error *err)
{
    a->geometry = &engine->geometry;
    engram_status st = forgive(engram_measure_key_drift(engine, &a->key_drift, err), &a->key_drift);
    if (st == ENGRAM_OK && !engine->geometry.recurrent)
        st = forgive(engram_measure_splice(engine, &a->splicing_divergence, err),
                     &a->splicing_divergence);
    a->splices = a->splicing_divergence <= ENGRAM_MAX_DIVERGENCE;
    a->searches = a->splices || a->key_drift <= ENGRAM_MAX_KEY_DRIFT;
    if (st != ENGRAM_OK || !a->splices) return st;

    engram_buffer codec = {0};
    st = engram_get_choice(engine->memory, ENGRAM_CHOICE_CODEC, &codec, err);
    if (st == ENGRAM_OK)
        st = engram_coding_named(engine, codec.size ? codec.data : ENGRAM_DEFAULT_CODEC,
                                 &a->codebook, err);
    engram_buffer_free(&codec);
    return st;
}

static engram_status appraise_prints(engram_engine *engine, engram_appraisal *a, engram_error *err)
{
    engram_context *context = NULL;
    engram_caches caches = {0};
    engram_status st = engram_need_context(engine, ENGRAM_FOR_READING, 1, &context, err);
    if (st == ENGRAM_OK) st = engram_context_caches(context, &caches, err);
    if (caches.n_layers > 0) a->fingerprints = caches.recurrent ? "state" : "KV";
    return st;
}

engram_status engram_appraise(engram *memory, engram_appraisal *out, engram_error *err)
{
    engram_engine *engine = &memory->engine;
    *out = (engram_appraisal){
        .resuming_divergence = NAN, .splicing_divergence = NAN, .key_drift = NAN};
    engram_status st = engram_enter(memory, err);
    if (st == ENGRAM_OK) st = appraise_prefixes(engine, out, err);
    if (st == ENGRAM_OK && engine->has_geometry) st = appraise_passages(engine, out, err);
    if (st == ENGRAM_OK) st = appraise_prints(engine, out, err);
    out->name = engram_buffer_text(&engine->name);
    out->max_tokens = engine->max_tokens;
    return engram_leave(memory, st, NULL);
}
