/* How likely the first hit is to be right: a logistic regression on how it came first. */
#ifndef ENGRAM_RECALL_CONFIDENCE_H
#define ENGRAM_RECALL_CONFIDENCE_H

#include "recall/field.h"

typedef struct {
    uint32_t signals;   /* a bit for each engram_part_kind that scored */
    float weight;       /* of them all, in standard deviations; 0 if a lone one keeps its units */
    size_t n_passages;  /* in the running */
    float score, rival; /* the first hit's, and the best of any other document */

    /* Of the first hit. */
    float words, values; /* those signals' own scores */
    float coverage;      /* the first of those, as a share of the most that the query could earn */
    float leaning;       /* from 0 to 1, as it is one of a run of short passages */
} engram_evidence;

enum { ENGRAM_N_FEATURES = 8 };

/* What the regression sees of the evidence. */
void engram_features_of(const engram_evidence *evidence, float features[ENGRAM_N_FEATURES]);

typedef struct {
    uint32_t signals;
    float weights[ENGRAM_N_FEATURES];
} engram_calibration;

/* calibration.c: one for each usual set of signals, the larger sets first. */
extern const engram_calibration engram_calibrations[];
extern const size_t engram_n_calibrations;

typedef struct {
    float probability;
    engram_confidence level;
} engram_judgement;

engram_judgement engram_judge(const engram_evidence *evidence);
engram_judgement engram_judgement_of(float probability);

/* The same, but LOW. */
engram_judgement engram_judgement_doubted(engram_judgement judgement);

#endif
