/* Where cold KV goes, and when. A handle's options decide, or if they are silent, the store. */
#ifndef ENGRAM_MEMORY_TIERS_H
#define ENGRAM_MEMORY_TIERS_H

#include "base/buffer.h"

typedef enum {
    ENGRAM_TIER_PLACE,
    ENGRAM_TIER_WARM_FOR,
    ENGRAM_TIER_COLD_FOR,
    ENGRAM_TIER_BUDGET,
    ENGRAM_N_TIER_SETTINGS
} engram_tier_setting;

/* Each as the store spells it, or empty. Start from {0}. */
typedef struct {
    engram_buffer of[ENGRAM_N_TIER_SETTINGS];
} engram_tier_settings;

void engram_tier_settings_free(engram_tier_settings *settings);

/* Copies the options' settings into the handle, unless one is misspelt. It has its store's name. */
engram_status engram_take_tiers(engram *memory, const engram_options *options, engram_error *err);

bool engram_has_tier_settings(const engram_tier_settings *settings);

/* Makes the options' settings the store's. */
engram_status engram_keep_tiers(engram *memory, engram_error *err);

/* What is in force. */
typedef struct {
    engram_tier_settings settings;
    const char *place; /* empty if no KV is to go cold */
    const char *warm_for, *cold_for;
    int64_t warm_us, cold_us;
    uint64_t kv_budget, cold_budget; /* the second is INT64_MAX if there is none */
} engram_tiers;

/* The store is open. Free the settings of *out, even on failure. */
engram_status engram_get_tiers(engram *memory, engram_tiers *out, engram_error *err);

/* Whether the store is a folder, and so can hold a cold store of its own. */
bool engram_has_own_place(const engram *memory);

#endif
