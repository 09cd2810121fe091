/* Looking for damage in passages' KV, in both tiers. */
#ifndef ENGRAM_MEMORY_CHECK_H
#define ENGRAM_MEMORY_CHECK_H

#include "base/error.h"

typedef struct {
    uint64_t n_checked, n_damaged; /* what is missing counts as damaged */
} engram_findings;

/* Reads every block and object, warns of each that is damaged, and with `repair` drops it. It adds
 * to the findings. No model runs. A cold store that is down is a failure, and not damage. */
engram_status engram_check_kv(engram *memory, bool repair, engram_findings *warm,
                              engram_findings *cold, engram_error *err);

#endif
