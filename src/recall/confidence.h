/* How likely the first hit is to be right. */
#ifndef ENGRAM_RECALL_CONFIDENCE_H
#define ENGRAM_RECALL_CONFIDENCE_H

#include "recall/field.h"

typedef struct {
    size_t n_passages;     /* in the running */
    float mean, deviation; /* of their scores */
    float score, rival;    /* the first hit's, and the best of any other document */
    bool has[ENGRAM_N_SIGNALS];
    float signals[ENGRAM_N_SIGNALS]; /* the first hit's own scores, each from 0 to about 1 */
} engram_evidence;

typedef struct {
    float probability;
    engram_confidence level;
} engram_judgement;

engram_judgement engram_judge(const engram_evidence *evidence);
engram_judgement engram_judgement_of(float probability);

/* The same, but LOW. */
engram_judgement engram_judgement_doubted(engram_judgement judgement);

#endif
