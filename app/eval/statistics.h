/* Percentiles and confidence intervals of n > 0 numbers. */
#ifndef ENGRAM_EVAL_STATISTICS_H
#define ENGRAM_EVAL_STATISTICS_H

#include <stddef.h>

/* Least first. */
void engram_sort_numbers(double *numbers, size_t n);

/* The least of the numbers that `percent` of them, from 1 to 100, do not exceed. */
double engram_percentile(const double *sorted, size_t n, size_t percent);

typedef struct {
    double mean, low, high;
} engram_interval;

/* The mean, with Student's 95% interval. One number gives NaN for both ends. */
engram_interval engram_interval_of(const double *numbers, size_t n);

#endif
