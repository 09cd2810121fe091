/* A search from the rows' side: showing a group of queries the rows that they should see. Each tile
 * of rows is shown to them all while it is in the cache. */
#ifndef ENGRAM_VEC_INDEX_PASS_H
#define ENGRAM_VEC_INDEX_PASS_H

#include "vec/index/seeker.h"

/* One of n_shares parts of the work, which threads can do at once, each with hunts of its own. */
typedef struct {
    const engram_search_job *request;
    const engram_seeker *seekers;
    engram_hunt *hunts;
    size_t n;
    size_t share, n_shares;
} engram_pass;

/* Finishes the hunts. Returns false if out of memory. */
bool engram_pass_run(const engram_pass *pass);

/* About how many bytes a pass reads for one query, as far as that can be shared out. */
size_t engram_pass_size(const engram_search_job *request);

#endif
