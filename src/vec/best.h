/* Choosing the best few of many matches. Ties go to the lower row, so the result is unique. */
#ifndef ENGRAM_VEC_BEST_H
#define ENGRAM_VEC_BEST_H

#include "vec/kernels.h"

/* Moves the best k of n matches to the front, the worst of them last. 1 <= k <= n. */
void engram_best_select(engram_match *matches, size_t n, size_t k);

/* Moves the best k to the front, best first, and returns how many that is. */
size_t engram_best_sort(engram_match *matches, size_t n, size_t k);

/* Keeps, in order, those of n rows whose lengths, given as their scores, are not many times the
 * median: one such row would outweigh the rest in any mean. `room` is for n more matches. */
size_t engram_best_drop_outliers(engram_match *lengths, size_t n, engram_match *room);

/* The best k of the matches offered so far, as a heap with the worst first. */
typedef struct {
    engram_match *matches;
    size_t n, k;
    float floor; /* no lower score can enter */
} engram_top;

/* `room` is for k matches, and k >= 1. */
engram_top engram_top_start(engram_match *room, size_t k);
void engram_top_offer(engram_top *top, engram_match match);

#endif
