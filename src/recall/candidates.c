#include "recall/candidates.h"

#include "base/number.h"

#include <math.h>
#include <stdlib.h>

#define GENEROSITY 1.5F /* towards neighbours, beside what the ranking gives them */

enum {
    MAX_EXACT_TOKENS = 400000, /* beyond this, a scan costs more than the model's pass */
    USUAL_CANDIDATES = 128,
    N_SAMPLED = 32
};

typedef struct {
    const engram_listed_passage *passages;
    bool *wanted;
    size_t n_wanted;
} choice;

static void want(choice *c, size_t row)
{
    if (c->wanted[row] || !c->passages[row].read) return;
    c->wanted[row] = true;
    c->n_wanted++;
}

static engram_status rank_by_fingerprint(engram_ranking *r, size_t n, engram_buffer *matches,
                                         engram_error *err)
{
    const engram_vector_query *query = &r->clues->fingerprint;
    engram_buffer scored = {0};
    bool loaded = false;
    engram_status st =
        engram_gallery_stock(r->fingerprints, r->store, r->scope, &query->source, &loaded, err);
    if (st == ENGRAM_OK)
        st = engram_gallery_nearest(r->fingerprints, r->store, r->scope, query->vector, n, &scored,
                                    err);
    for (size_t i = 0; i < engram_n_scored(&scored); i++) {
        engram_scored hit = ((const engram_scored *)scored.data)[i];
        engram_match match = {hit.score, (uint32_t)engram_field_find(&r->field, hit.passage)};
        engram_buffer_put(matches, &match, sizeof match);
    }
    engram_buffer_free(&scored);
    return st == ENGRAM_OK ? engram_buffer_status(matches, err) : st;
}

/* A passage that is beside a good one may win by that, so it is worth examining. The scores are
 * squared, so that a few good neighbours count for more than many fair ones. */
static engram_status rank_by_words(engram_ranking *r, size_t n, engram_buffer *matches,
                                   engram_error *err)
{
    const engram_field *field = &r->field;
    const float *words = field->parts[ENGRAM_PART_WORDS];
    float *promise = calloc(field->n + 1, sizeof *promise);
    if (!promise) return engram_fail_nomem(err);
    for (size_t row = 0; row < field->n; row++) promise[row] = words[row] * words[row];
    engram_status st = engram_lend_to_neighbours(r, promise, GENEROSITY, promise, err);
    for (size_t row = 0; row < field->n; row++)
        promise[row] = promise[row] > 0 ? promise[row] : NAN;
    if (st == ENGRAM_OK) st = engram_field_best(field, promise, n, matches, err);
    free(promise);
    return st;
}

/* Words and embeddings take turns to name their next best. Fingerprints name poorer ones, and are
 * slow to load, so they only make up the number. */
static engram_status nominate(engram_ranking *r, choice *c, size_t n, engram_error *err)
{
    const float *embeddings = r->field.parts[ENGRAM_PART_EMBEDDING];
    engram_buffer lists[2] = {0};
    engram_status st = rank_by_words(r, n, &lists[0], err);
    if (st == ENGRAM_OK && embeddings)
        st = engram_field_best(&r->field, embeddings, n, &lists[1], err);
    else if (st == ENGRAM_OK && engram_n_matches(&lists[0]) < n && r->clues->fingerprint.vector)
        st = rank_by_fingerprint(r, n, &lists[1], err);

    for (size_t place = 0; st == ENGRAM_OK && place < n; place++) {
        for (size_t i = 0; i < ENGRAM_COUNT(lists) && c->n_wanted < n; i++) {
            const engram_match *matches = lists[i].data;
            if (place < engram_n_matches(&lists[i])) want(c, matches[place].row);
        }
    }
    engram_buffer_free(&lists[0]);
    engram_buffer_free(&lists[1]);
    return st;
}

/* Takes, at even steps, from those that were passed over. */
static void sample(choice *c, size_t n_rows, size_t n_left, bool *sampled)
{
    size_t step = engram_groups(n_left, N_SAMPLED), n_passed = 0;
    for (size_t row = 0; row < n_rows; row++)
        if (c->passages[row].read && !c->wanted[row] && n_passed++ % step == 0)
            c->wanted[row] = sampled[row] = true;
}

engram_status engram_choose_candidates(engram_ranking *ranking, engram_candidates *out,
                                       engram_error *err)
{
    const engram_shelf *shelf = ranking->shelf;
    size_t n = ranking->options->n_candidates, n_rows = ranking->field.n;
    if (n == 0)
        n = shelf->n_tokens > MAX_EXACT_TOKENS ? engram_max(USUAL_CANDIDATES, ranking->options->k)
                                               : SIZE_MAX;
    *out = (engram_candidates){0};
    if (n >= shelf->n_read) return ENGRAM_OK;

    out->wanted = calloc(n_rows, 2 * sizeof *out->wanted);
    if (!out->wanted) return engram_fail_nomem(err);
    out->sampled = out->wanted + n_rows;
    choice c = {shelf->passages.data, out->wanted};
    engram_status st = nominate(ranking, &c, n, err);
    sample(&c, n_rows, shelf->n_read - c.n_wanted, out->sampled);
    return st;
}
