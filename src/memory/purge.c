#include "memory/purge.h"

#include "base/clock.h"
#include "memory/handle.h"

#define HOUR_US (INT64_C(3600) * 1000000) /* after which an object's writer is taken for dead */

enum { OBJECTS_PER_COMMIT = 64 };

static engram_status strike_off(engram *memory, const engram_cold_object *objects, size_t n,
                                engram_error *err)
{
    uint64_t n_freed = 0;
    engram_status st = engram_store_begin(memory->store, ENGRAM_TO_WRITE, err);
    if (st != ENGRAM_OK) return st;
    for (size_t i = 0; st == ENGRAM_OK && i < n; i++) {
        st = engram_cold_strike_off(memory->store, &objects[i].name, err);
        n_freed += objects[i].n_bytes;
    }
    st = engram_store_end(memory->store, st, err);
    if (st == ENGRAM_OK) memory->tally.n_bytes_freed += n_freed;
    return st;
}

/* If that fails, *n becomes 0: the objects stay condemned, since they might come back. */
static engram_status settle(engram_site *site, const engram_cold_object *objects, size_t *n,
                            engram_error *err)
{
    engram_vault *vault = site->vault;
    engram_error cause;
    engram_status outcome = ENGRAM_OK;
    for (size_t i = 0; vault->ops->settle && outcome == ENGRAM_OK && i < *n; i++)
        outcome = vault->ops->settle(vault, objects[i].name.text, &cause);
    if (outcome == ENGRAM_OK) return ENGRAM_OK;
    *n = 0;
    return engram_site_note(site, outcome, &cause, err);
}

static engram_status remove_some(engram *memory, engram_site *site, size_t *n_removed,
                                 engram_error *err)
{
    engram_buffer list = {0};
    engram_status st =
        engram_cold_list_condemned(memory->store, site->place, OBJECTS_PER_COMMIT, &list, err);
    const engram_cold_object *objects = list.data;
    *n_removed = 0;
    while (st == ENGRAM_OK && *n_removed < list.size / sizeof *objects && engram_site_is_up(site)) {
        engram_error cause;
        engram_status outcome =
            site->vault->ops->remove(site->vault, objects[*n_removed].name.text, &cause);
        *n_removed += outcome == ENGRAM_OK;
        st = engram_site_note(site, outcome, &cause, err);
    }
    if (st == ENGRAM_OK && *n_removed > 0) st = settle(site, objects, n_removed, err);
    if (st == ENGRAM_OK && *n_removed > 0) st = strike_off(memory, objects, *n_removed, err);
    engram_buffer_free(&list);
    return st == ENGRAM_OK ? engram_poll(&memory->observer, err) : st;
}

static engram_status remove_condemned(engram *memory, engram_pace pace, engram_error *err)
{
    engram_buffer place = {0};
    engram_status st = engram_cold_next_place(memory->store, ENGRAM_COLD_CONDEMNED, &place, err);
    while (st == ENGRAM_OK && place.size > 0) {
        engram_site *site = NULL;
        st = engram_need_site(memory, place.data, ENGRAM_TO_CHANGE, pace, &site, err);
        for (size_t n = OBJECTS_PER_COMMIT; st == ENGRAM_OK && n == OBJECTS_PER_COMMIT;)
            st = remove_some(memory, site, &n, err);
        if (st == ENGRAM_OK)
            st = engram_cold_next_place(memory->store, ENGRAM_COLD_CONDEMNED, &place, err);
    }
    engram_buffer_free(&place);
    return st;
}

void engram_purge_condemned(engram *memory)
{
    static const char consequence[] = "a later `gc` will remove the cold KV that is left";
    engram_error cause;
    engram_sites_rouse(memory);
    engram_status st = remove_condemned(memory, ENGRAM_HURRIED, &cause);
    if (st != ENGRAM_OK) engram_warn(&memory->observer, "%s; %s", cause.message, consequence);
    if (st == ENGRAM_ERR_CANCELLED) memory->observer.cancelled = false; /* it has been heeded */
    engram_sites_warn(memory, consequence);
}

engram_status engram_purge_due(engram *memory, const engram_tiers *tiers, engram_pace pace,
                               engram_error *err)
{
    engram_store *store = memory->store;
    int64_t now = engram_epoch_us();
    engram_cold_limits limits = {now - tiers->cold_us, now - HOUR_US, tiers->place,
                                 tiers->cold_budget};
    bool exceeded = false;
    engram_status st = engram_cold_exceeds(store, &limits, &exceeded, err);
    if (st == ENGRAM_OK && exceeded) {
        st = engram_store_begin(store, ENGRAM_TO_WRITE, err);
        if (st == ENGRAM_OK)
            st = engram_store_end(store, engram_cold_expire(store, &limits, err), err);
    }
    return st == ENGRAM_OK ? remove_condemned(memory, pace, err) : st;
}
