/* How good one query's ranking is, as trec_eval defines it. */
#ifndef ENGRAM_EVAL_METRICS_H
#define ENGRAM_EVAL_METRICS_H

#include <stddef.h>

enum { ENGRAM_DEPTH = 10 }; /* documents that count */

enum { ENGRAM_RECALL_1, ENGRAM_RECALL_10, ENGRAM_NDCG_10, ENGRAM_MRR_10, ENGRAM_N_METRICS };

typedef struct {
    const char *key, *label; /* in JSON, and for people */
} engram_metric_name;

extern const engram_metric_name engram_metric_names[ENGRAM_N_METRICS];

typedef struct {
    double metrics[ENGRAM_N_METRICS];
    double recall[ENGRAM_DEPTH]; /* down to each rank */
} engram_quality;

/* `found` has the grade of the document at each rank, or 0. `judged` has all of the query's grades,
 * of which at least one must be positive, and is left sorted. */
engram_quality engram_quality_of(const double found[ENGRAM_DEPTH], double *judged, size_t n_judged);

#endif
