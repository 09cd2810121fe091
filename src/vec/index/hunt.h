/* One query's search for its best rows among those that it is shown.
 *
 * A row whose bound cannot reach the worst of the best is never scored. The others wait, and the
 * most promising are scored first, which soon rules out most of the rest. A row counts for the
 * lesser of its score and its bound, so the outcome does not depend on the order in which rows
 * come. */
#ifndef ENGRAM_VEC_INDEX_HUNT_H
#define ENGRAM_VEC_INDEX_HUNT_H

#include "vec/best.h"
#include "vec/index/rows.h"

/* The rows that a search may find. */
typedef struct {
    const engram_rows *rows;
    const uint64_t *hidden; /* a bit for each row */
    size_t n_visible;
    const engram_vec_kernels *kernels;
} engram_view;

typedef struct {
    const engram_view *view;
    const engram_query *query;
    engram_top best;
    engram_match *waiting; /* with their bounds */
    size_t n_waiting, n_due, n_sifted;
    uint8_t *room;
} engram_hunt;

/* Returns false if out of memory. */
bool engram_hunt_init(engram_hunt *hunt, const engram_view *view, const engram_query *query,
                      size_t k);
void engram_hunt_free(engram_hunt *hunt);

/* Shows rows [first, end), which lie in one table. */
void engram_hunt_sift(engram_hunt *hunt, const engram_sieve *sieve, size_t first, size_t end);

/* Shows any rows, without bounds. */
void engram_hunt_score(engram_hunt *hunt, size_t first, size_t end);

/* Scores what still waits. hunt->best is then complete. */
void engram_hunt_finish(engram_hunt *hunt);

float engram_hunt_score_of(const engram_hunt *hunt, size_t row);

#endif
