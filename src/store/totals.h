/* What proxies have done with a store, over all their runs. */
#ifndef ENGRAM_STORE_TOTALS_H
#define ENGRAM_STORE_TOTALS_H

#include "store/store.h"

typedef enum {
    ENGRAM_TOTAL_REQUESTS,
    ENGRAM_TOTAL_PROMPT_TOKENS,
    ENGRAM_TOTAL_REUSED_TOKENS,
    ENGRAM_TOTAL_RESTORED_TOKENS,
    ENGRAM_TOTAL_MS_SAVED,
    ENGRAM_TOTAL_BYTES_WRITTEN,
    ENGRAM_N_TOTALS
} engram_total;

typedef struct {
    uint64_t of[ENGRAM_N_TOTALS];
} engram_totals;

engram_status engram_store_get_totals(engram_store *store, engram_totals *out, engram_error *err);
engram_status engram_store_add_totals(engram_store *store, const engram_totals *more,
                                      engram_error *err);

#endif
