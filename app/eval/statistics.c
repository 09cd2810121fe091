#include "eval/statistics.h"

#include "base/number.h"

#include <math.h>
#include <stdlib.h>

static int compare(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

void engram_sort_numbers(double *numbers, size_t n)
{
    qsort(numbers, n, sizeof *numbers, compare);
}

double engram_percentile(const double *sorted, size_t n, size_t percent)
{
    return sorted[engram_groups(n * percent, 100) - 1];
}

/* The chance that |t| < sqrt(freedom) tan(angle). For whole degrees of freedom, the series ends. */
static double chance_within(double angle, size_t freedom)
{
    size_t odd = freedom % 2;
    double cosine = cos(angle), term = odd ? cosine : 1, sum = 0;
    for (size_t power = odd; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
    }
    return odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

/* People's own sets are small, and at ten queries the normal 1.96 is 13% too narrow. */
static double critical_t(size_t freedom)
{
    double low = 0, high = M_PI_2;
    for (int i = 0; i < 50; i++) {
        double middle = (low + high) / 2;
        *(chance_within(middle, freedom) < 0.95 ? &low : &high) = middle;
    }
    return sqrt((double)freedom) * tan(low);
}

engram_interval engram_interval_of(const double *numbers, size_t n)
{
    double sum = 0, squares = 0;
    for (size_t i = 0; i < n; i++) sum += numbers[i];
    double mean = sum / (double)n;
    for (size_t i = 0; i < n; i++) squares += (numbers[i] - mean) * (numbers[i] - mean);
    double margin = n > 1 ? critical_t(n - 1) * sqrt(squares / (double)(n - 1) / (double)n) : NAN;
    return (engram_interval){mean, mean - margin, mean + margin};
}
