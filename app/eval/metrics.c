#include "eval/metrics.h"

#include "eval/statistics.h"

#include <math.h>

const engram_metric_name engram_metric_names[ENGRAM_N_METRICS] = {
    [ENGRAM_RECALL_1] = {"recall_1", "R@1"},
    [ENGRAM_RECALL_10] = {"recall_10", "R@10"},
    [ENGRAM_NDCG_10] = {"ndcg_10", "nDCG@10"},
    [ENGRAM_MRR_10] = {"mrr_10", "MRR@10"},
};

engram_quality engram_quality_of(const double found[ENGRAM_DEPTH], double *judged, size_t n_judged)
{
    engram_sort_numbers(judged, n_judged);
    size_t n_relevant = 0, n_found = 0;
    for (size_t i = 0; i < n_judged; i++) n_relevant += judged[i] > 0;

    engram_quality quality = {0};
    double gain = 0, ideal = 0;
    for (size_t i = 0; i < ENGRAM_DEPTH; i++) {
        double discount = log2((double)i + 2);
        if (i < n_relevant) ideal += judged[n_judged - 1 - i] / discount;
        if (found[i] > 0) {
            gain += found[i] / discount;
            if (n_found++ == 0) quality.metrics[ENGRAM_MRR_10] = 1 / ((double)i + 1);
        }
        quality.recall[i] = (double)n_found / (double)n_relevant;
    }
    quality.metrics[ENGRAM_RECALL_1] = quality.recall[0];
    quality.metrics[ENGRAM_RECALL_10] = quality.recall[ENGRAM_DEPTH - 1];
    quality.metrics[ENGRAM_NDCG_10] = gain / ideal;
    return quality;
}
