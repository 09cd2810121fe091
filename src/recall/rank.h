/* From a query's clues to a ranking. docs/search.md describes the steps; rank.c leads them. */
#ifndef ENGRAM_RECALL_RANK_H
#define ENGRAM_RECALL_RANK_H

#include "recall/clues.h"
#include "recall/confidence.h"
#include "recall/field.h"
#include "recall/history.h"

/* A signal's part is its own score, less the mean, times the gain. */
typedef struct {
    float mean, gain;
} engram_scaling;

typedef struct {
    /* Given, and borrowed. The last three keep what they load for the next query. */
    const engram_clues *clues;
    const engram_search_options *options;
    const engram_scope *scope;
    engram_store *store;
    const engram_observer *observer;
    uint32_t n_threads;
    engram_shelf *shelf;
    engram_gallery *fingerprints, *embeddings;

    /* Worked out. Start them from zero. */
    engram_history history;
    engram_field field;
    float words_ceiling;
    float unseen_variance; /* of the values' part, summed over the rows that were not examined */
    engram_scaling scalings[ENGRAM_N_SIGNALS];
    float weight; /* of all the signals together, in standard deviations; 0 if there is just one */
    float *drawn; /* attention, for each of the shelf's keys, if it is to be explained */
    engram_buffer best; /* an engram_match for each hit, best first */
    size_t n_examined;
    uint32_t stages;
    engram_evidence evidence;
    engram_judgement judgement;
} engram_ranking;

/* Call it inside a transaction, so that all it reads agrees. Free the ranking, even on failure. */
engram_status engram_rank(engram_ranking *ranking, engram_error *err);
void engram_ranking_free(engram_ranking *ranking);

/* Whether the options leave a stage in. */
bool engram_stage_is_on(const engram_search_options *options, uint32_t stage);

/* ---- The steps ---- */

/* The leading passages, which the steps after the signals look at closely. */
enum { ENGRAM_N_LEADERS = 64 };

/* signals.c: makes the field, with a part for each signal in that signal's own units. It is NaN for
 * a passage that the signal has not read. */
engram_status engram_gather_signals(engram_ranking *ranking, engram_error *err);

/* examine.c: the same for attention and values, over all the shelf or over its candidates. */
engram_status engram_examine(engram_ranking *ranking, engram_error *err);

/* fuse.c: puts the signals on one scale, and adds them up. */
void engram_fuse(engram_ranking *ranking);

/* A signal's own score for a row again; 0 if it has no part. */
float engram_unfused(const engram_ranking *ranking, engram_part_kind kind, size_t row);

/* neighbours.c: short passages gain from the leaders beside them. */
engram_status engram_heed_neighbours(engram_ranking *ranking, engram_error *err);

/* Adds those gains, times `rate`, for other scores. `gains` has one more than the field has rows,
 * and may be `scores` itself. */
engram_status engram_lend_to_neighbours(engram_ranking *ranking, const float *scores, float rate,
                                        float *gains, engram_error *err);

/* How much of a passage's score its neighbours would gain, as a share of the most they could. */
engram_status engram_measure_leaning(const engram_ranking *ranking, size_t row, float *out,
                                     engram_error *err);

/* metadata.c, stage S4: leaders gain from metadata that the query mentions. */
engram_status engram_heed_metadata(engram_ranking *ranking, engram_error *err);

/* barred.c: leaves none that has lapsed, or is barred as hearsay, among the best n_wanted. */
engram_status engram_exclude_barred(engram_ranking *ranking, size_t n_wanted, engram_error *err);

/* trajectory.c, stage S2: passages gain from lying between the query and its best hit. */
engram_status engram_correct_trajectory(engram_ranking *ranking, engram_error *err);

#endif
