/* Choosing the passages that attention examines, where there are too many to examine all. */
#ifndef ENGRAM_RECALL_CANDIDATES_H
#define ENGRAM_RECALL_CANDIDATES_H

#include "recall/rank.h"

/* A flag for each of the field's rows. Release `wanted`, which holds both, with free(). */
typedef struct {
    bool *wanted;  /* NULL if all are */
    bool *sampled; /* those of the wanted that stand for the rest */
} engram_candidates;

/* The field has its words, and any embeddings. */
engram_status engram_choose_candidates(engram_ranking *ranking, engram_candidates *out,
                                       engram_error *err);

#endif
