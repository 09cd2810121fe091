#include "vec/best.h"

#include "base/number.h"
#include "base/random.h"

#include <stdbool.h>
#include <stdlib.h>

static bool better(engram_match a, engram_match b)
{
    return (a.score > b.score) | ((a.score == b.score) & (a.row < b.row));
}

static void swap(engram_match *a, engram_match *b)
{
    engram_match held = *a;
    *a = *b;
    *b = held;
}

/* Quickselect. The partition swaps unconditionally, since its comparison cannot be predicted. */
void engram_best_select(engram_match *matches, size_t n, size_t k)
{
    uint64_t seed = 0;
    for (size_t low = 0, high = n - 1; low < high;) {
        swap(&matches[low + engram_random(&seed) % (high - low + 1)], &matches[high]);
        engram_match pivot = matches[high];
        size_t split = low;
        for (size_t i = low; i < high; i++) {
            bool ahead = better(matches[i], pivot);
            swap(&matches[i], &matches[split]);
            split += ahead;
        }
        swap(&matches[split], &matches[high]);
        if (split == k - 1) return;
        if (split < k - 1)
            low = split + 1;
        else
            high = split - 1;
    }
}

static int compare(const void *a, const void *b)
{
    const engram_match *x = a, *y = b;
    return better(*y, *x) - better(*x, *y);
}

size_t engram_best_sort(engram_match *matches, size_t n, size_t k)
{
    k = engram_min(k, n);
    if (k == 0) return 0;
    engram_best_select(matches, n, k);
    qsort(matches, k, sizeof *matches, compare);
    return k;
}
