/* A score from 0 to 1, for engram-kv's clients, which expect one. */
#ifndef ENGRAM_OPS_ENGRAM_KV_SCORE_H
#define ENGRAM_OPS_ENGRAM_KV_SCORE_H

#include "ops/call.h"

/* For the best hit of a search's record, the chance that it is right. The others have that in
 * proportion to their scores. */
static inline double engram_similarity(const json_t *found, const json_t *hit)
{
    const json_t *first = json_array_get(json_object_get(found, "hits"), 0);
    double best = json_number_value(json_object_get(first, "score"));
    double share =
        best > 0 ? json_number_value(json_object_get(hit, "score")) / best : hit == first;
    return engram_tidy(fmax(share, 0) * json_number_value(json_object_get(found, "probability")));
}

#endif
