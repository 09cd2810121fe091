/* engram_copy(). A copy shares nothing with its original, so it gets cold objects of its own. */
#include "store/copy.h"

#include "memory/handle.h"
#include "memory/hosting.h"
#include "memory/thaw.h"

typedef struct {
    engram *from, *to;
    engram_site *site; /* the copy's */
    uint64_t n_objects, n_copied, n_bytes, n_bytes_done;
} job;

static engram_status announce(const job *j, engram_cold_object *object, bool *wanted,
                              engram_error *err)
{
    engram_store *store = j->to->store;
    engram_status st = engram_site_new_name(j->to, j->site, &object->name, err);
    if (st == ENGRAM_OK) st = engram_store_begin(store, ENGRAM_TO_WRITE, err);
    if (st != ENGRAM_OK) return st;
    st = engram_cold_announce_copy(store, j->site->place, object, wanted, err);
    return engram_store_end(store, st, err);
}

static engram_status copy_object(job *j, engram_site *source, engram_cold_object object,
                                 engram_error *err)
{
    engram_buffer bytes = {0};
    engram_error cause;
    bool stored = false;
    engram_status st = engram_thaw_bytes(source, &object, &bytes, &cause);
    if (st == ENGRAM_OK && bytes.size == object.n_bytes) st = announce(j, &object, &stored, &cause);
    if (st == ENGRAM_OK && stored)
        st = engram_site_upload(j->to, j->site, &object, bytes.data, &stored, &cause);
    engram_buffer_free(&bytes);
    j->n_copied += stored;
    if (st != ENGRAM_OK && st != ENGRAM_ERR_CORRUPT)
        return engram_fail(err, st, "%s", cause.message);

    j->n_bytes_done += object.n_bytes;
    if (j->n_bytes_done < j->n_bytes)
        engram_progress(&j->from->observer, "copying cold KV", "bytes", j->n_bytes_done,
                        j->n_bytes);
    return engram_poll(&j->from->observer, err);
}

static engram_status copy_place(job *j, const char *place, engram_error *err)
{
    engram_buffer list = {0};
    engram_site *source = NULL;
    engram_status st = engram_cold_list(j->from->store, place, &list, err);
    if (st == ENGRAM_OK)
        st = engram_need_site(j->from, place, ENGRAM_TO_FETCH, ENGRAM_PATIENT, &source, err);
    const engram_cold_object *objects = list.data;
    for (size_t i = 0; st == ENGRAM_OK && i < list.size / sizeof *objects; i++)
        if (engram_site_is_up(source) && engram_site_is_up(j->site))
            st = copy_object(j, source, objects[i], err);
    engram_buffer_free(&list);
    return st;
}

static engram_status copy_places(job *j, const char *destination, engram_error *err)
{
    engram_store *store = j->from->store;
    engram_buffer place = {0};
    engram_sites_rouse(j->from);
    engram_status st =
        engram_need_site(j->to, destination, ENGRAM_TO_CHANGE, ENGRAM_PATIENT, &j->site, err);
    do {
        if (st == ENGRAM_OK) st = engram_cold_next_place(store, ENGRAM_COLD_STORED, &place, err);
        if (st == ENGRAM_OK && place.size > 0) st = copy_place(j, place.data, err);
    } while (st == ENGRAM_OK && place.size > 0);
    engram_buffer_free(&place);
    if (st == ENGRAM_OK)
        engram_progress(&j->from->observer, "copying cold KV", "bytes", j->n_bytes, j->n_bytes);
    engram_sites_warn(j->from, "its KV is not copied");
    engram_sites_warn(j->to, "no more KV is copied there");
    return st;
}

static engram_status copy_cold(job *j, engram_error *err)
{
    engram_tiers tiers;
    engram_status st = engram_get_tiers(j->to, &tiers, err);
    if (st == ENGRAM_OK && *tiers.place) st = copy_places(j, tiers.place, err);
    engram_tier_settings_free(&tiers.settings);
    if (st == ENGRAM_OK && j->n_copied < j->n_objects)
        engram_warn(&j->from->observer,
                    "the copy lacks the cold KV of %llu of %llu passages, and will make it again",
                    (unsigned long long)(j->n_objects - j->n_copied),
                    (unsigned long long)j->n_objects);
    return st;
}

/* Before anything is copied, since a second try would find a store in its way. */
static engram_status plan(job *j, engram_error *err)
{
    engram_stats stats = {0};
    engram_tiers tiers;
    engram_status st = engram_get_tiers(j->from, &tiers, err);
    if (st == ENGRAM_OK) st = engram_cold_count(j->from->store, &stats, err);
    j->n_objects = j->from->keeps_no_kv ? 0 : stats.n_cold_kv;
    j->n_bytes = stats.n_cold_kv_bytes;
    if (st == ENGRAM_OK && j->n_objects > 0 && strcmp(tiers.place, ENGRAM_OWN_PLACE) == 0 &&
        !engram_has_own_place(j->to))
        st = engram_fail(err, ENGRAM_ERR_INVALID,
                         "the store has cold KV in its own folder, and a server has no folder: "
                         "name a place with --cold, or leave that KV behind with --cold none");
    engram_tier_settings_free(&tiers.settings);

    for (size_t i = 0; st == ENGRAM_OK && i < ENGRAM_N_TIER_SETTINGS; i++) {
        engram_buffer_puts(&j->to->tiers.of[i], engram_buffer_text(&j->from->tiers.of[i]));
        st = engram_buffer_status(&j->to->tiers.of[i], err);
    }
    return st;
}

static engram_status copy(job *j, engram_error *err)
{
    engram_tally copied = {0};
    engram_status st = engram_need_store(j->from, false, err);
    if (st == ENGRAM_OK) st = plan(j, err);
    if (st == ENGRAM_OK) st = engram_connect(j->to, true, &j->to->observer, &j->to->store, err);
    if (st == ENGRAM_OK)
        st = engram_store_copy(j->from->store, j->to->store, !j->from->keeps_no_kv, &copied, err);
    if (st != ENGRAM_OK) return st;
    st = engram_keep_tiers(j->to, err);
    if (st == ENGRAM_OK && j->n_objects > 0) st = copy_cold(j, err);
    if (st != ENGRAM_OK) engram_error_prefix(err, "all but the cold KV was copied");
    copied.n_cooled = j->n_copied;
    j->from->tally = copied;
    return st;
}

engram_status engram_copy(engram *memory, const char *store, engram_tally *tally, engram_error *err)
{
    job j = {memory};
    engram_status st = engram_enter(memory, err);
    if (st == ENGRAM_OK) st = engram_tally_check(tally, err);
    if (st == ENGRAM_OK) st = engram_open_beside(memory, store, &j.to, err);
    if (st == ENGRAM_OK) st = copy(&j, err);
    engram_close(j.to);
    return engram_leave(memory, st, tally);
}
