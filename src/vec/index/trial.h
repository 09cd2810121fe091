/* Trying ways to search on an index's own rows. A few serve as queries. Their true neighbours show
 * how generous a way must be to miss almost none, and bystanders show how much it then reads. */
#ifndef ENGRAM_VEC_INDEX_TRIAL_H
#define ENGRAM_VEC_INDEX_TRIAL_H

#include "vec/index/lead.h"
#include "vec/index/lists.h"

enum { ENGRAM_TRIAL_QUERIES = 512 };

typedef struct engram_trial engram_trial;

/* `shuffled` is `all` in random order. Its first ENGRAM_TRIAL_QUERIES are the queries, which
 * nothing on trial may have been fitted to. Whatever here fails is out of memory. */
engram_trial *engram_trial_new(engram_row_sample all, const uint32_t *shuffled,
                               const engram_crew *crew);
void engram_trial_free(engram_trial *trial);

/* Sets the number of probes, and tells what share of the rows they reach. */
bool engram_trial_lists(engram_trial *trial, engram_lists *lists, double *share);

/* The share of all rows that pass a sieve, and that also lie in probed lists. */
typedef struct {
    double passed, probed;
} engram_yield;

/* Sets a lead's gain and margin; or if it is NULL, tries the signs. Lists must be tried first. */
bool engram_trial_sieve(engram_trial *trial, engram_lead *lead, engram_yield *yield);

/* Sets only the margin. */
bool engram_trial_margin(engram_trial *trial, engram_lead *lead);

#endif
