/* From what a pass found to a query's answer. Settings that suit most queries leave a few short, so
 * this looks for the signs of that, and then searches again for that query alone. */
#ifndef ENGRAM_VEC_INDEX_ANSWER_H
#define ENGRAM_VEC_INDEX_ANSWER_H

#include "vec/index/seeker.h"

/* Writes request->k rows from a finished hunt. `scores` may be NULL. */
engram_status engram_answer(engram_seeker *seeker, const engram_search_job *request,
                            engram_hunt *hunt, uint64_t *ids, float *scores, engram_error *err);

#endif
