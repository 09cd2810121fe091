#include "eval/summary.h"

#include <stdio.h>
#include <stdlib.h>

const char *const engram_level_names[ENGRAM_N_LEVELS] = {"low", "medium", "high"};

static void count(const engram_outcome *outcome, size_t n, engram_summary *summary)
{
    const engram_quality *quality = &outcome->quality;
    for (size_t m = 0; m < ENGRAM_N_METRICS; m++)
        summary->mean.metrics[m] += quality->metrics[m] / (double)n;
    for (size_t rank = 0; rank < ENGRAM_DEPTH; rank++)
        summary->mean.recall[rank] += quality->recall[rank] / (double)n;
    summary->levels[outcome->confidence].n_queries++;
    summary->levels[outcome->confidence].n_right += quality->recall[0] > 0;
}

engram_status engram_summarise(const char *by, const engram_outcome *outcomes,
                               const engram_outcome *baseline, size_t n, engram_summary *out,
                               engram_error *err)
{
    double *numbers = calloc(n, sizeof *numbers);
    if (!numbers) return engram_fail_nomem(err);
    *out = (engram_summary){0};
    snprintf(out->by, sizeof out->by, "%s", by);
    for (size_t i = 0; i < n; i++) count(&outcomes[i], n, out);

    for (size_t m = 0; m < ENGRAM_N_METRICS; m++) {
        for (size_t i = 0; i < n; i++)
            numbers[i] = outcomes[i].quality.metrics[m] - baseline[i].quality.metrics[m];
        out->over_baseline[m] = engram_interval_of(numbers, n);
    }

    for (size_t i = 0; i < n; i++) numbers[i] = outcomes[i].ms;
    engram_sort_numbers(numbers, n);
    out->p50_ms = engram_percentile(numbers, n, 50);
    out->p95_ms = engram_percentile(numbers, n, 95);
    free(numbers);
    return ENGRAM_OK;
}
