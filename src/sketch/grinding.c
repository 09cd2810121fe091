#include "sketch/grinding.h"

#include "base/number.h"
#include "base/parallel.h"
#include "sketch/linear.h"
#include "sketch/values.h"
#include "sketch/vector.h"

#include <math.h>
#include <stdlib.h>

/* Deeper values say more of what comes next than of the token, and would lengthen a query's pass.
 */
#define DEPTH 0.4

/* Of the mean variance, added to each, so that whitening does not magnify mere rounding. */
#define RIDGE 0.01F

typedef struct {
    engram_lens_head head;
    engram_buffer values; /* floats, until the axes are known and they can be coded */
    engram_codes codes;
    float merit; /* the sum of the true passages' standard scores */
} candidate;

struct engram_grinding {
    const engram_geometry *geometry;
    size_t n_layers, n_passages, n_candidates;
    engram_buffer owners;
    candidate candidates[];
};

engram_grinding *engram_grinding_create(const engram_geometry *geometry)
{
    size_t n_layers = (size_t)ceil(DEPTH * (double)geometry->n_layers), n = 0;
    for (size_t i = 0; i < n_layers; i++) n += geometry->layers[i].n_kv_heads;
    engram_grinding *g = calloc(1, sizeof *g + n * sizeof *g->candidates);
    if (!g) return NULL;
    g->geometry = geometry;
    g->n_layers = n_layers;
    for (size_t layer = 0; layer < n_layers; layer++) {
        for (size_t head = 0; head < geometry->layers[layer].n_kv_heads; head++) {
            engram_lens_head *h = &g->candidates[g->n_candidates++].head;
            h->layer = layer;
            h->kv_head = head;
            h->dim =
                engram_min(engram_content_dim(&geometry->layers[layer]), ENGRAM_LENS_MAX_INPUT);
        }
    }
    return g;
}

void engram_grinding_free(engram_grinding *grinding)
{
    if (!grinding) return;
    for (size_t i = 0; i < grinding->n_candidates; i++) {
        engram_buffer_free(&grinding->candidates[i].values);
        engram_codes_free(&grinding->candidates[i].codes);
    }
    engram_buffer_free(&grinding->owners);
    free(grinding);
}

engram_status engram_grinding_add_passage(engram_grinding *grinding, const engram_state *state,
                                          engram_error *err)
{
    for (size_t i = 0; i < grinding->n_candidates; i++) {
        candidate *c = &grinding->candidates[i];
        float *values =
            engram_buffer_extend(&c->values, state->n_tokens * c->head.dim * sizeof *values);
        if (!values) return engram_fail_nomem(err);
        for (size_t token = 0; token < state->n_tokens; token++)
            engram_lens_head_extract(&c->head, state, token, values + token * c->head.dim);
    }
    engram_owners_append(&grinding->owners, grinding->n_passages++, state->n_tokens);
    return engram_buffer_status(&grinding->owners, err);
}

bool engram_grinding_want(const engram_grinding *grinding, engram_queries *queries)
{
    for (size_t layer = 0; layer < grinding->n_layers; layer++)
        if (!engram_queries_want_values(queries, grinding->geometry, layer)) return false;
    return true;
}

/* Sets the head's mean, and returns the tokens' covariance. */
static engram_grid measure(engram_grid tokens, engram_lens_head *head)
{
    engram_grid columns = engram_grid_transposed(tokens);
    float n = (float)tokens.n_rows;
    for (size_t i = 0; columns.numbers && i < columns.n_rows; i++) {
        float *column = engram_grid_row(columns, i);
        for (size_t j = 0; j < columns.width; j++) head->mean[i] += column[j] / n;
        for (size_t j = 0; j < columns.width; j++)
            column[j] = (column[j] - head->mean[i]) / sqrtf(n);
    }
    engram_grid covariance = engram_grid_dots(columns, columns);
    engram_grid_free(&columns);
    return covariance;
}

static bool find_axes(engram_grid tokens, engram_lens_head *head)
{
    engram_grid axes = measure(tokens, head);
    if (!axes.numbers) return false;
    float ridge = 0;
    for (size_t i = 0; i < head->dim; i++)
        ridge += RIDGE * engram_grid_row(axes, i)[i] / (float)head->dim;

    engram_grid_diagonalise(axes);
    for (size_t i = 0; i < engram_min(head->dim, ENGRAM_LENS_AXES); i++) {
        const float *axis = engram_grid_row(axes, i);
        float variance = sqrtf(engram_vector_dot(axis, axis, head->dim));
        float scale = 1 / (variance * sqrtf(variance + ridge));
        for (size_t j = 0; isnormal(scale) && j < head->dim; j++)
            head->axes[i][j] = axis[j] * scale;
    }
    engram_grid_free(&axes);
    return true;
}

static bool code_values(candidate *c)
{
    engram_grid tokens = {c->values.data, c->values.size / sizeof(float) / c->head.dim,
                          c->head.dim};
    engram_quantiser quantiser = engram_lens_quantiser(1);
    c->codes.padded = quantiser.padded;
    bool ok = find_axes(tokens, &c->head);
    for (size_t row = 0; ok && row < tokens.n_rows; row++) {
        float seen[ENGRAM_LENS_AXES];
        uint8_t code[ENGRAM_VEC_MAX_DIM / 2];
        engram_lens_head_project(&c->head, engram_grid_row(tokens, row), seen);
        engram_vector_normalise(seen, ENGRAM_LENS_AXES);
        float scale = engram_quantiser_encode(&quantiser, seen, code);
        ok = engram_codes_append(&c->codes, code, scale);
    }
    engram_buffer_free(&c->values);
    return ok;
}

typedef struct {
    engram_grinding *grinding;
    size_t passage;
    const engram_queries *queries;
} trial;

static bool try_candidate(void *user, size_t index)
{
    const trial *t = user;
    engram_grinding *g = t->grinding;
    candidate *c = &g->candidates[index];
    engram_targets targets = {&c->codes, g->owners.data, g->n_passages};
    engram_vec_query *coded = calloc(t->queries->n_tokens, sizeof *coded);
    float *scores = calloc(g->n_passages, sizeof *scores);

    bool ok = coded && scores && (c->codes.n_rows > 0 || code_values(c));
    size_t n = ok ? engram_values_of_query(&c->head, 1, g->geometry, t->queries, NULL, coded) : 0;
    ok = ok && engram_values_match(&targets, coded, n, 1, scores);
    if (ok) {
        engram_standardise(scores, g->n_passages);
        c->merit += scores[t->passage];
    }
    free(coded);
    free(scores);
    return ok;
}

engram_status engram_grinding_add_sentence(engram_grinding *grinding, size_t passage,
                                           const engram_queries *queries, uint32_t n_threads,
                                           engram_error *err)
{
    trial t = {grinding, passage, queries};
    bool ok = engram_parallel(n_threads, grinding->n_candidates, try_candidate, &t);
    return ok ? ENGRAM_OK : engram_fail_nomem(err);
}

void engram_grinding_choose(engram_grinding *grinding, engram_lens *lens)
{
    lens->n_heads = engram_min(ENGRAM_LENS_HEADS, grinding->n_candidates);
    for (size_t i = 0; i < lens->n_heads; i++) {
        candidate *best = grinding->candidates;
        for (candidate *c = best; c < grinding->candidates + grinding->n_candidates; c++)
            if (c->merit > best->merit) best = c;
        lens->heads[i] = best->head;
        best->merit = -INFINITY;
    }
}
