#include "vec/best.h"

#include "base/number.h"
#include "base/random.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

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

/* For a few of many: most matches then fail one comparison, which is predicted. */
static void select_by_heap(engram_match *matches, size_t n, size_t k)
{
    engram_top top = engram_top_start(matches, k);
    for (size_t i = 0; i < k; i++) engram_top_offer(&top, matches[i]);
    for (size_t i = k; i < n; i++) {
        if (matches[i].score < top.floor || !better(matches[i], matches[0])) continue;
        engram_match entrant = matches[i];
        matches[i] = matches[0];
        engram_top_offer(&top, entrant);
    }
    swap(&matches[0], &matches[k - 1]);
}

/* Quickselect. The partition swaps unconditionally, since its comparison cannot be predicted. */
static void select_by_partition(engram_match *matches, size_t n, size_t k)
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

void engram_best_select(engram_match *matches, size_t n, size_t k)
{
    (k < n / 32 ? select_by_heap : select_by_partition)(matches, n, k);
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

engram_top engram_top_start(engram_match *room, size_t k)
{
    return (engram_top){room, 0, k, -INFINITY};
}

void engram_top_offer(engram_top *top, engram_match match)
{
    engram_match *heap = top->matches;
    size_t at = 0;
    if (top->n < top->k) {
        for (at = top->n++; at > 0 && better(heap[(at - 1) / 2], match); at = (at - 1) / 2)
            heap[at] = heap[(at - 1) / 2];
    } else if (better(match, heap[0])) {
        for (size_t child = 1; child < top->n; at = child, child = 2 * at + 1) {
            child += child + 1 < top->n && better(heap[child], heap[child + 1]);
            if (!better(match, heap[child])) break;
            heap[at] = heap[child];
        }
    } else {
        return;
    }
    heap[at] = match;
    if (top->n == top->k) top->floor = heap[0].score;
}

size_t engram_best_drop_outliers(engram_match *lengths, size_t n, engram_match *room)
{
    enum { FAR = 10 };
    if (n == 0) return 0;
    engram_best_select(memcpy(room, lengths, n * sizeof *room), n, n / 2 + 1);
    size_t kept = 0;
    for (size_t i = 0; i < n; i++)
        if (!(lengths[i].score / FAR > fabsf(room[n / 2].score))) lengths[kept++] = lengths[i];
    return kept;
}
