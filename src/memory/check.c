#include "memory/check.h"

#include "memory/handle.h"
#include "memory/purge.h"
#include "memory/thaw.h"

typedef struct {
    engram *memory;
    bool repair;
    engram_findings *warm, *cold;
} job;

/* Passes on only a failure that says nothing of the KV. */
static engram_status note(const job *j, engram_findings *tier, const char *name,
                          engram_status outcome, const engram_error *cause, engram_error *err)
{
    if (outcome != ENGRAM_OK && outcome != ENGRAM_ERR_CORRUPT)
        return engram_fail(err, outcome, "%s", cause->message);
    tier->n_checked++;
    tier->n_damaged += outcome == ENGRAM_ERR_CORRUPT;
    if (outcome == ENGRAM_ERR_CORRUPT)
        engram_warn(&j->memory->observer, "%s %s: %s", tier == j->warm ? "warm" : "cold", name,
                    cause->message);
    return engram_poll(&j->memory->observer, err);
}

static engram_status check_block(const job *j, const engram_warm_block *block, engram_error *err)
{
    engram_store *store = j->memory->store;
    engram_error cause;
    engram_mapping file;
    engram_status outcome = engram_store_get_kv(store, &block->key, &file, &(double){0}, &cause);
    if (outcome == ENGRAM_ERR_NOT_FOUND) return ENGRAM_OK; /* it has gone since it was listed */
    if (outcome == ENGRAM_OK)
        outcome = engram_piece_check(file.bytes, file.size, &block->key, &cause);
    engram_file_unmap(&file);

    engram_hex name = engram_digest_hex(&block->key);
    engram_status st = note(j, j->warm, name.text, outcome, &cause, err);
    if (st != ENGRAM_OK || outcome == ENGRAM_OK || !j->repair) return st;
    st = engram_store_begin(store, ENGRAM_TO_WRITE, err);
    if (st != ENGRAM_OK) return st;
    return engram_store_end(store, engram_store_drop_warm(store, block, NULL, err), err);
}

static engram_status check_warm(const job *j, engram_error *err)
{
    engram_buffer list = {0};
    engram_status st = engram_store_list_warm(j->memory->store, &list, err);
    const engram_warm_block *blocks = list.data;
    for (size_t i = 0; st == ENGRAM_OK && i < list.size / sizeof *blocks; i++)
        st = check_block(j, &blocks[i], err);
    engram_buffer_free(&list);
    return st;
}

static engram_status check_object(const job *j, engram_site *site, const engram_cold_object *object,
                                  engram_error *err)
{
    engram_store *store = j->memory->store;
    engram_error cause;
    engram_buffer bytes = {0};
    engram_status outcome = engram_thaw_bytes(site, object, &bytes, &cause);
    if (outcome == ENGRAM_OK && engram_site_is_up(site))
        outcome = engram_piece_check(bytes.data, bytes.size, &object->key, &cause);
    engram_buffer_free(&bytes);

    engram_status st = note(j, j->cold, object->name.text, outcome, &cause, err);
    if (st != ENGRAM_OK || outcome == ENGRAM_OK || !j->repair) return st;
    st = engram_store_begin(store, ENGRAM_TO_WRITE, err);
    if (st != ENGRAM_OK) return st;
    return engram_store_end(store, engram_cold_condemn(store, &object->name, err), err);
}

static engram_status check_place(const job *j, const char *place, engram_error *err)
{
    engram_buffer list = {0};
    engram_site *site = NULL;
    engram_status st = engram_cold_list(j->memory->store, place, &list, err);
    if (st == ENGRAM_OK)
        st = engram_need_site(j->memory, place, ENGRAM_TO_FETCH, ENGRAM_PATIENT, &site, err);
    const engram_cold_object *objects = list.data;
    size_t n = list.size / sizeof *objects;
    for (size_t i = 0; st == ENGRAM_OK && i < n && engram_site_is_up(site); i++)
        st = check_object(j, site, &objects[i], err);
    engram_buffer_free(&list);
    return st == ENGRAM_OK ? engram_sites_insist(j->memory, place, err) : st;
}

static engram_status check_cold(const job *j, engram_error *err)
{
    engram_store *store = j->memory->store;
    engram_buffer place = {0};
    engram_sites_rouse(j->memory);
    engram_status st = engram_cold_next_place(store, ENGRAM_COLD_STORED, &place, err);
    while (st == ENGRAM_OK && place.size > 0) {
        st = check_place(j, place.data, err);
        if (st == ENGRAM_OK) st = engram_cold_next_place(store, ENGRAM_COLD_STORED, &place, err);
    }
    engram_buffer_free(&place);
    return st;
}

engram_status engram_check_kv(engram *memory, bool repair, engram_findings *warm,
                              engram_findings *cold, engram_error *err)
{
    job j = {memory, repair, warm, cold};
    engram_status st = engram_enter(memory, err);
    if (st == ENGRAM_OK) st = engram_need_store(memory, false, err);
    if (st == ENGRAM_OK) st = check_warm(&j, err);
    if (st == ENGRAM_OK) st = check_cold(&j, err);
    if (st == ENGRAM_OK && repair) engram_purge_condemned(memory);
    return engram_leave(memory, st, NULL);
}
