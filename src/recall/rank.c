#include "recall/rank.h"

#include "store/barred.h"
#include "store/context.h"

#include <stdlib.h>

/* The chance that a verdict holds for a question with a new word: a synonym, or another name. */
#define INFERRED 0.5F

bool engram_stage_is_on(const engram_search_options *options, uint32_t stage)
{
    uint32_t usual = ~(uint32_t)ENGRAM_STAGE_TRAJECTORY;
    return ((usual | options->with) & ~options->without & stage) != 0;
}

static bool history_says(const engram_ranking *r, uint32_t stage)
{
    return engram_stage_is_on(r->options, stage) &&
           engram_history_count(&r->history, stage == ENGRAM_STAGE_HISTORY) > 0;
}

static engram_status score(engram_ranking *r, engram_error *err)
{
    r->stages = ENGRAM_STAGE_SEARCH;
    engram_status st = engram_gather_signals(r, err);
    if (st != ENGRAM_OK) return st;
    engram_fuse(r);
    /* First, so that a wrong document lends nothing to its neighbours. */
    if (history_says(r, ENGRAM_STAGE_CONSTRAINTS)) {
        r->stages |= ENGRAM_STAGE_CONSTRAINTS;
        engram_history_exclude(&r->history, &r->field);
    }
    if (r->options->by != ENGRAM_BY_AUTO) return ENGRAM_OK;
    st = engram_exclude_barred(r, ENGRAM_N_LEADERS, err); /* likewise */
    if (st == ENGRAM_OK) st = engram_heed_neighbours(r, err);
    if (st == ENGRAM_OK && engram_stage_is_on(r->options, ENGRAM_STAGE_METADATA))
        st = engram_heed_metadata(r, err);
    return st;
}

static engram_status heed_history(engram_ranking *r, engram_error *err)
{
    if (!history_says(r, ENGRAM_STAGE_HISTORY)) return ENGRAM_OK;
    r->stages |= ENGRAM_STAGE_HISTORY;
    return engram_history_promote(&r->history, &r->field, err);
}

/* The score of the best leader that is neither in the first's document, a copy of it, nor barred.
 */
static engram_status find_rival(const engram_ranking *r, float *score, engram_error *err)
{
    const engram_match *best = r->best.data;
    engram_status st = ENGRAM_OK;
    bool found = false;
    for (size_t i = 1; st == ENGRAM_OK && !found && i < engram_n_matches(&r->best); i++) {
        int64_t id = r->field.ids[best[i].row];
        bool is_barred = false;
        st = engram_store_are_rivals(r->store, r->field.ids[best[0].row], id, &found, err);
        if (st == ENGRAM_OK && found)
            st = engram_store_find_barred(r->store, r->scope, &id, 1, &is_barred, err);
        found &= !is_barred;
        *score = best[i].score;
    }
    if (!found && engram_n_matches(&r->best) < ENGRAM_N_LEADERS) *score = 0;
    return st;
}

static engram_status gather_evidence(engram_ranking *r, engram_error *err)
{
    const engram_match *first = r->best.data;
    engram_evidence *e = &r->evidence;
    *e = (engram_evidence){.weight = r->weight,
                           .n_passages = engram_field_spread(&r->field, r->field.scores).n,
                           .score = first->score,
                           .words = engram_unfused(r, ENGRAM_PART_WORDS, first->row),
                           .values = engram_unfused(r, ENGRAM_PART_VALUES, first->row)};
    for (uint32_t kind = 0; kind < ENGRAM_N_SIGNALS; kind++)
        e->signals |= r->field.parts[kind] ? 1U << kind : 0;
    if (r->words_ceiling > 0) e->coverage = e->words / r->words_ceiling;
    engram_status st = engram_measure_leaning(r, first->row, &e->leaning, err);
    return st == ENGRAM_OK ? find_rival(r, &e->rival, err) : st;
}

static engram_status judge(engram_ranking *r, engram_error *err)
{
    engram_status st =
        engram_field_best(&r->field, r->field.scores, ENGRAM_N_LEADERS, &r->best, err);
    if (st != ENGRAM_OK || r->best.size == 0) return st;
    st = gather_evidence(r, err);
    r->judgement = engram_judge(&r->evidence);
    if (r->stages & ENGRAM_STAGE_HISTORY) {
        const engram_match *first = r->best.data;
        bool is_sure = engram_history_is_sure(&r->history, r->field.ids[first->row]);
        r->judgement = engram_judgement_of(is_sure ? 1 : INFERRED);
    } else if (engram_stage_is_on(r->options, ENGRAM_STAGE_HISTORY) &&
               engram_history_count(&r->history, false) > 1) {
        /* A question that keeps going wrong probably has no answer here. */
        r->stages |= ENGRAM_STAGE_HISTORY;
        r->judgement = engram_judgement_doubted(r->judgement);
    }
    return st;
}

engram_status engram_rank(engram_ranking *ranking, engram_error *err)
{
    engram_ranking *r = ranking;
    engram_status st = engram_history_load(&r->history, r->store, r->scope, r->clues->text, err);
    if (st == ENGRAM_OK) st = score(r, err);
    if (st == ENGRAM_OK) st = heed_history(r, err);
    if (st == ENGRAM_OK) st = engram_exclude_barred(r, r->options->k, err);
    if (st == ENGRAM_OK) st = judge(r, err);
    if (st == ENGRAM_OK && r->best.size > 0 && r->judgement.level != ENGRAM_CONFIDENCE_HIGH &&
        engram_stage_is_on(r->options, ENGRAM_STAGE_TRAJECTORY))
        st = engram_correct_trajectory(r, err);
    if (st == ENGRAM_OK && r->stages & ENGRAM_STAGE_TRAJECTORY)
        st = engram_exclude_barred(r, r->options->k, err);
    if (st != ENGRAM_OK) return st;
    return engram_field_best(&r->field, r->field.scores, r->options->k, &r->best, err);
}

void engram_ranking_free(engram_ranking *ranking)
{
    engram_history_free(&ranking->history);
    engram_field_free(&ranking->field);
    engram_buffer_free(&ranking->best);
    free(ranking->drawn);
    ranking->drawn = NULL;
}
