/* engram_get_stats() and engram_gc(). */
#include "base/number.h"
#include "memory/cool.h"
#include "memory/erase.h"
#include "memory/handle.h"
#include "memory/recode.h"
#include "store/readings.h"
#include "store/totals.h"

static engram_status count_proxies(engram_store *store, engram_stats *stats, engram_error *err)
{
    engram_totals totals = {0};
    engram_status st = engram_store_get_totals(store, &totals, err);
    stats->n_proxy_requests = totals.of[ENGRAM_TOTAL_REQUESTS];
    stats->n_proxy_prompt_tokens = totals.of[ENGRAM_TOTAL_PROMPT_TOKENS];
    stats->n_proxy_reused_tokens = totals.of[ENGRAM_TOTAL_REUSED_TOKENS];
    stats->n_proxy_restored_tokens = totals.of[ENGRAM_TOTAL_RESTORED_TOKENS];
    stats->proxy_ms_saved = totals.of[ENGRAM_TOTAL_MS_SAVED];
    stats->n_proxy_bytes_written = totals.of[ENGRAM_TOTAL_BYTES_WRITTEN];
    return st;
}

/* Appends three strings, each with its NUL. */
static engram_status count_cold(engram *memory, engram_stats *stats, engram_buffer *strings,
                                engram_error *err)
{
    engram_tiers tiers;
    engram_status st = engram_get_tiers(memory, &tiers, err);
    if (st == ENGRAM_OK) st = engram_cold_count(memory->store, stats, err);
    engram_put_place(memory, tiers.place, strings);
    engram_buffer_put(strings, "", 1);
    engram_buffer_put(strings, tiers.warm_for, strlen(tiers.warm_for) + 1);
    engram_buffer_put(strings, tiers.cold_for, strlen(tiers.cold_for) + 1);
    stats->kv_budget = tiers.kv_budget;
    if (tiers.cold_budget < INT64_MAX) stats->cold_budget = engram_max(tiers.cold_budget, 1);
    engram_tier_settings_free(&tiers.settings);
    return st;
}

static engram_status count(engram *memory, engram_stats *stats, engram_error *err)
{
    const char **names[] = {&stats->model, &stats->search_model, &stats->embedder, &stats->codec,
                            &stats->cold,  &stats->warm_for,     &stats->cold_for};
    const engram_choice choices[] = {ENGRAM_CHOICE_MODEL, ENGRAM_CHOICE_SEARCH_MODEL,
                                     ENGRAM_CHOICE_EMBEDDER, ENGRAM_CHOICE_CODEC};
    engram_buffer *lent = &memory->lent;
    engram_buffer_free(lent);
    engram_status st = engram_need_store(memory, false, err);
    for (size_t i = 0; st == ENGRAM_OK && i < ENGRAM_COUNT(choices); i++) {
        st = engram_get_stored_choice(memory, choices[i], lent, err);
        engram_buffer_put(lent, "", 1);
    }
    if (st == ENGRAM_OK) st = count_cold(memory, stats, lent, err);
    if (st == ENGRAM_OK) st = engram_buffer_status(lent, err);
    if (st == ENGRAM_OK) st = engram_store_count(memory->store, stats, err);
    if (st == ENGRAM_OK) st = count_proxies(memory->store, stats, err);
    stats->store = memory->folder;
    const char *next = lent->data;
    for (size_t i = 0; i < ENGRAM_COUNT(names); i++) {
        *names[i] = st == ENGRAM_OK ? next : "";
        if (st == ENGRAM_OK) next += strlen(next) + 1;
    }
    if (*stats->codec == '\0') stats->codec = ENGRAM_DEFAULT_CODEC;
    return st == ENGRAM_ERR_NOT_FOUND ? ENGRAM_OK : st;
}

engram_status engram_get_stats(engram *memory, engram_stats *stats, engram_error *err)
{
    engram_stats ours = {0};
    engram_status st = engram_enter(memory, err);
    if (st == ENGRAM_OK) st = count(memory, &ours, err);
    if (st == ENGRAM_OK) st = engram_give_facts(stats, &ours, sizeof ours, err);
    return engram_leave(memory, st, NULL);
}

static engram_status collect(engram_store *store, uint64_t *n_freed, engram_error *err)
{
    engram_status st = engram_store_begin(store, ENGRAM_TO_WRITE, err);
    if (st != ENGRAM_OK) return st;
    st = engram_store_keep_budget(store, err);
    if (st == ENGRAM_OK) st = engram_store_sweep(store, n_freed, err);
    if (st == ENGRAM_OK) st = engram_store_weed(store, n_freed, err);
    return engram_store_end(store, st, err);
}

static engram_status shrink(engram_store *store, uint64_t *n_freed, engram_error *err)
{
    engram_status st = engram_store_begin(store, ENGRAM_TO_WRITE, err);
    if (st == ENGRAM_OK) st = engram_store_end(store, engram_store_trim(store, n_freed, err), err);
    return st == ENGRAM_OK ? engram_store_compact(store, n_freed, err) : st;
}

/* A cold store that was left for another may be gone for good, so its failure is only a warning. */
static engram_status cool_and_shrink(engram *memory, engram_error *err)
{
    engram_tiers tiers;
    engram_sites_rouse(memory);
    engram_status st = engram_get_tiers(memory, &tiers, err);
    if (st == ENGRAM_OK) st = engram_cool_all(memory, &tiers, err);
    if (st == ENGRAM_OK) st = shrink(memory->store, &memory->tally.n_bytes_freed, err);
    if (st == ENGRAM_OK) st = engram_sites_insist(memory, tiers.place, err);
    engram_sites_warn(memory, "a later `gc` will remove the cold KV that is left there");
    engram_tier_settings_free(&tiers.settings);
    return st;
}

/* Recoding and cooling come first, so that a budget evicts only what is still too much. */
static engram_status tidy(engram *memory, engram_error *err)
{
    engram_status st = engram_keep_codec(memory, err);
    if (st == ENGRAM_OK) st = engram_keep_tiers(memory, err);
    if (st == ENGRAM_OK && memory->chosen[ENGRAM_CHOICE_CODEC]) st = engram_recode(memory, err);
    if (st == ENGRAM_OK) st = collect(memory->store, &memory->tally.n_bytes_freed, err);
    return st == ENGRAM_OK ? cool_and_shrink(memory, err) : st;
}

engram_status engram_gc(engram *memory, engram_tally *tally, engram_error *err)
{
    bool has_settings = memory->kv_budget != 0 || memory->chosen[ENGRAM_CHOICE_CODEC] ||
                        engram_has_tier_settings(&memory->tiers);
    engram_status st = engram_enter(memory, err);
    if (st == ENGRAM_OK) st = engram_tally_check(tally, err);
    if (st == ENGRAM_OK) st = engram_need_store(memory, has_settings, err);
    if (st != ENGRAM_OK)
        return engram_leave(memory, st == ENGRAM_ERR_NOT_FOUND ? ENGRAM_OK : st, tally);
    do st = tidy(memory, err);
    while (engram_room_was_made(memory, st));
    return engram_leave(memory, st, tally);
}
