#include "sketch/survey.h"

#include "base/parallel.h"
#include "sketch/attention.h"

#include <math.h>
#include <stdlib.h>

/* Fewer than a search keeps, as the samples are far smaller than a store. */
enum { KEYS_PER_SOFTMAX = 64 };

/* One KV head, and the query heads that attend to it. */
typedef struct {
    engram_key_head head;
    engram_buffer keys; /* floats, until the mean is known and they can be coded */
    engram_codes codes;
    size_t n_queries;
    float *merits; /* per query head: the sum of the true passages' standard scores */
} candidate;

struct engram_survey {
    const engram_geometry *geometry;
    candidate *candidates;
    size_t n_candidates, n_passages;
    engram_buffer owners;
};

engram_survey *engram_survey_create(const engram_geometry *geometry)
{
    engram_survey *survey = calloc(1, sizeof *survey);
    if (!survey) return NULL;
    survey->geometry = geometry;
    size_t n = 0;
    for (size_t i = 0; i < geometry->n_layers; i++) n += geometry->layers[i].n_kv_heads;
    survey->candidates = n > 0 ? calloc(n, sizeof *survey->candidates) : NULL;

    bool ok = survey->candidates != NULL;
    for (size_t layer = 0; ok && layer < geometry->n_layers; layer++) {
        const engram_layer *shape = &geometry->layers[layer];
        for (size_t head = 0; ok && head < shape->n_kv_heads; head++) {
            candidate *c = &survey->candidates[survey->n_candidates++];
            engram_key_head_init(&c->head, geometry, layer, head);
            c->codes.padded = c->head.quantiser.padded;
            c->n_queries = shape->n_heads / shape->n_kv_heads;
            c->merits = calloc(c->n_queries, sizeof *c->merits);
            ok = c->merits != NULL;
        }
    }
    if (ok) return survey;
    engram_survey_free(survey);
    return NULL;
}

void engram_survey_free(engram_survey *survey)
{
    if (!survey) return;
    for (size_t i = 0; i < survey->n_candidates; i++) {
        engram_buffer_free(&survey->candidates[i].keys);
        engram_codes_free(&survey->candidates[i].codes);
        free(survey->candidates[i].merits);
    }
    engram_buffer_free(&survey->owners);
    free(survey->candidates);
    free(survey);
}

engram_status engram_survey_add_passage(engram_survey *survey, const engram_state *state,
                                        engram_error *err)
{
    engram_rotor undo;
    bool ok = engram_rotor_init(&undo, state->geometry, state->first_position, state->n_tokens,
                                ENGRAM_ROPE_UNDO);
    for (size_t i = 0; ok && i < survey->n_candidates; i++) {
        candidate *c = &survey->candidates[i];
        size_t dim = c->head.quantiser.dim;
        float *keys = engram_buffer_extend(&c->keys, state->n_tokens * dim * sizeof *keys);
        ok = keys != NULL;
        for (size_t token = 0; ok && token < state->n_tokens; token++)
            engram_key_head_extract(&c->head, state, &undo, token, keys + token * dim);
    }
    engram_rotor_free(&undo);
    engram_owners_append(&survey->owners, survey->n_passages++, state->n_tokens);
    return ok ? engram_buffer_status(&survey->owners, err) : engram_fail_nomem(err);
}

static bool code_keys(candidate *c)
{
    const float *keys = c->keys.data;
    size_t dim = c->head.quantiser.dim, n = c->keys.size / sizeof *keys / dim;
    for (size_t row = 0; row < n; row++)
        for (size_t i = 0; i < dim; i++) c->head.mean[i] += keys[row * dim + i] / (float)n;

    bool ok = true;
    for (size_t row = 0; ok && row < n; row++) {
        uint8_t code[ENGRAM_VEC_MAX_DIM / 2];
        engram_half scale = engram_key_head_encode(&c->head, keys + row * dim, code);
        ok = engram_codes_append(&c->codes, code, engram_half_to_float(scale));
    }
    engram_buffer_free(&c->keys);
    return ok;
}

typedef struct {
    engram_survey *survey;
    size_t passage;
    const engram_queries *queries;
} trial;

static bool try_candidate(void *user, size_t index)
{
    const trial *t = user;
    candidate *c = &t->survey->candidates[index];
    engram_targets targets = {&c->codes, t->survey->owners.data, t->survey->n_passages};
    engram_vec_query *coded = calloc(t->queries->n_tokens, sizeof *coded);
    float *scores = calloc(targets.n_passages, sizeof *scores);

    bool ok = coded && scores && (c->codes.n_rows > 0 || code_keys(c));
    for (size_t i = 0; ok && i < c->n_queries; i++) {
        engram_code_queries(&c->head, c->head.kv_head * c->n_queries + i, t->survey->geometry,
                            t->queries, coded);
        memset(scores, 0, targets.n_passages * sizeof *scores);
        ok =
            engram_attend(&targets, coded, t->queries->n_tokens, KEYS_PER_SOFTMAX, 1, scores, NULL);
        engram_standardise(scores, targets.n_passages);
        c->merits[i] += scores[t->passage];
    }
    free(coded);
    free(scores);
    return ok;
}

engram_status engram_survey_add_sentence(engram_survey *survey, size_t passage,
                                         const engram_queries *queries, uint32_t n_threads,
                                         engram_error *err)
{
    trial t = {survey, passage, queries};
    bool ok = engram_parallel(n_threads, survey->n_candidates, try_candidate, &t);
    return ok ? ENGRAM_OK : engram_fail_nomem(err);
}

/* Finds the best query head not yet taken, and marks it taken. NULL when none is left. */
static const candidate *take_best(engram_survey *survey, size_t *query)
{
    candidate *best = NULL;
    float merit = -INFINITY;
    for (candidate *c = survey->candidates; c < survey->candidates + survey->n_candidates; c++) {
        for (size_t i = 0; i < c->n_queries; i++) {
            if (c->merits[i] <= merit) continue;
            best = c;
            merit = c->merits[i];
            *query = i;
        }
    }
    if (best) best->merits[*query] = -INFINITY;
    return best;
}

void engram_survey_choose(engram_survey *survey, engram_profile *profile)
{
    const candidate *chosen[ENGRAM_RETRIEVAL_HEADS] = {0};
    profile->n_keys = profile->n_queries = 0;
    while (profile->n_queries < ENGRAM_RETRIEVAL_HEADS) {
        size_t query = 0, key = 0;
        const candidate *c = take_best(survey, &query);
        if (!c) break;
        while (key < profile->n_keys && chosen[key] != c) key++;
        if (key == profile->n_keys) profile->keys[profile->n_keys++] = c->head;
        chosen[key] = c;
        profile->queries[profile->n_queries++] =
            (engram_query_head){c->head.kv_head * c->n_queries + query, key};
    }
}
