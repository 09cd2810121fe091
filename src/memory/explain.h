/* Saying how a hit came by its score. */
#ifndef ENGRAM_MEMORY_EXPLAIN_H
#define ENGRAM_MEMORY_EXPLAIN_H

#include "memory/handle.h"
#include "recall/rank.h"

/* Explains the result's last hit, which is that row of the ranking's field. */
engram_status engram_explain(engram *memory, const engram_ranking *ranking, size_t row,
                             engram_result *result, engram_error *err);

#endif
