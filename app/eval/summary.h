/* From each query's outcome to the figures of a signal, and of a whole evaluation. */
#ifndef ENGRAM_EVAL_SUMMARY_H
#define ENGRAM_EVAL_SUMMARY_H

#include "base/error.h"
#include "eval/metrics.h"
#include "eval/statistics.h"

enum { ENGRAM_N_LEVELS = ENGRAM_CONFIDENCE_HIGH + 1 };

extern const char *const engram_level_names[ENGRAM_N_LEVELS]; /* by engram_confidence */

typedef struct {
    engram_quality quality;
    double ms;
    engram_confidence confidence;
    bool searched; /* false if no document met the query's conditions */
} engram_outcome;

typedef struct {
    size_t n_queries, n_right; /* right: the top hit is relevant */
} engram_level;

typedef struct {
    char by[32];
    engram_quality mean;
    engram_interval over_baseline[ENGRAM_N_METRICS];
    engram_level levels[ENGRAM_N_LEVELS];
    double p50_ms, p95_ms;
} engram_summary;

/* Both arrays have the same n > 0 queries, in the same order. */
engram_status engram_summarise(const char *by, const engram_outcome *outcomes,
                               const engram_outcome *baseline, size_t n, engram_summary *out,
                               engram_error *err);

/* Everything is borrowed. */
typedef struct {
    const char *folder, *qrels, *store;
    const char *within, *model, *embedder; /* NULL if there was none */
    size_t n_documents, n_queries;
    const engram_summary *signals; /* the first is the baseline */
    size_t n_signals;
} engram_evaluation;

#endif
