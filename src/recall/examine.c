/* The model's two signals, token against token: attention to keys, and the nearness of values. */
#include "recall/candidates.h"

#include <math.h>
#include <stdlib.h>

/* Spreads a rack's scores over the field. */
static float *enter(engram_field *field, engram_part_kind kind, const engram_rack *rack,
                    const float *scores)
{
    const int64_t *ids = rack->ids.data;
    float *part = engram_field_start_part(field, kind, NAN);
    for (size_t i = 0; part && i < rack->index.n_passages; i++)
        part[engram_field_find(field, ids[i])] = scores[i];
    return part;
}

/* Gives the sample's mean to the passages that were read and not examined. Returns the sum of the
 * squares by which their own scores might have differed from it. */
static float assume_like_sample(const engram_ranking *r, const engram_candidates *candidates,
                                float *part)
{
    const engram_listed_passage *passages = r->shelf->passages.data;
    double n = 0, sum = 0, squares = 0, n_assumed = 0;
    if (!candidates->wanted) return 0;
    for (size_t row = 0; row < r->field.n; row++) {
        if (!candidates->sampled[row] || isnan(part[row])) continue;
        n++;
        sum += part[row];
        squares += (double)part[row] * part[row];
    }
    if (n == 0) return 0;
    double mean = sum / n;
    for (size_t row = 0; row < r->field.n; row++) {
        if (candidates->wanted[row] || !passages[row].read) continue;
        part[row] = (float)mean;
        n_assumed++;
    }
    return (float)(n_assumed * fmax(0, squares / n - mean * mean));
}

static engram_status attend(engram_ranking *r, const engram_candidates *candidates, float *scores,
                            engram_error *err)
{
    const engram_sketcher *sketcher = &r->clues->sketcher;
    const engram_rack *rack = &r->shelf->keys;
    if (r->options->explain) r->drawn = calloc(rack->index.tables[0].n_rows, sizeof *r->drawn);
    if (r->options->explain && !r->drawn) return engram_fail_nomem(err);
    engram_status st = engram_keys_attend(&rack->index, sketcher->profile, sketcher->geometry,
                                          &r->clues->queries, r->n_threads, scores, r->drawn, err);
    if (st != ENGRAM_OK) return st;
    float *part = enter(&r->field, ENGRAM_PART_ATTENTION, rack, scores);
    if (!part) return engram_fail_nomem(err);
    /* Attention is too uneven for a small sample to tell its spread. */
    (void)assume_like_sample(r, candidates, part);
    return ENGRAM_OK;
}

static engram_status match_values(engram_ranking *r, const engram_candidates *candidates,
                                  float *scores, engram_error *err)
{
    const engram_clues *clues = r->clues;
    const engram_lens *lens = clues->sketcher.lens;
    const engram_rack *rack = &r->shelf->values;
    engram_targets targets = {rack->index.tables, rack->index.owners.data, rack->index.n_passages};
    engram_vec_query *tokens = calloc(clues->queries.n_tokens, sizeof *tokens);
    if (!tokens) return engram_fail_nomem(err);
    size_t n = engram_values_of_query(lens->heads, lens->n_heads, clues->sketcher.geometry,
                                      &clues->queries, clues->telling, tokens);
    bool ok = engram_values_match(&targets, tokens, n, r->n_threads, scores);
    free(tokens);
    float *part = ok ? enter(&r->field, ENGRAM_PART_VALUES, rack, scores) : NULL;
    if (!part) return engram_fail_nomem(err);
    r->unseen_variance = assume_like_sample(r, candidates, part);
    return ENGRAM_OK;
}

engram_status engram_examine(engram_ranking *ranking, engram_error *err)
{
    engram_ranking *r = ranking;
    engram_shelf *shelf = r->shelf;
    engram_candidates candidates = {0};
    float *scores = calloc(shelf->n_read, sizeof *scores);
    engram_status st =
        scores ? engram_choose_candidates(r, &candidates, err) : engram_fail_nomem(err);
    if (st == ENGRAM_OK)
        st = engram_shelf_fetch(shelf, r->store, &r->clues->sketcher, candidates.wanted, err);
    if (st == ENGRAM_OK && shelf->keys.damaged.size + shelf->values.damaged.size > 0)
        engram_warn(r->observer, "some search keys are damaged; their passages count as unread");

    r->n_examined = shelf->keys.index.n_passages;
    if (st == ENGRAM_OK && r->n_examined > 0) st = attend(r, &candidates, scores, err);
    if (st == ENGRAM_OK && shelf->values.index.n_passages > 0)
        st = match_values(r, &candidates, scores, err);
    free(candidates.wanted);
    free(scores);
    return st;
}
