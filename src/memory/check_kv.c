/* Comparing KV with its checksums, in both tiers. */
#include "memory/check.h"

#include "kv/slice.h"
#include "memory/handle.h"
#include "memory/thaw.h"

#include <stdio.h>

static engram_status note(const engram_checkup *c, engram_check_part part, const char *key,
                          engram_status outcome, const engram_error *cause, engram_error *err)
{
    char name[sizeof(engram_cold_name) + sizeof "warm "];
    snprintf(name, sizeof name, "%s %s", part == ENGRAM_CHECK_COLD ? "cold" : "warm", key);
    return engram_checkup_note(c, part, name, outcome, cause, err);
}

/* No checksum covers a magic, and those of the two kinds of slice are one bit apart, so a slice is
 * opened. The rest are a conversation's turns, and servers' files that were kept whole. */
static engram_status check_prefix(const engram_mapping *file, const engram_digest *key,
                                  engram_error *err)
{
    if (engram_seal_check(file->bytes, file->size, "EKVF ESLT", "", NULL) == ENGRAM_OK)
        return ENGRAM_OK;
    return engram_slice_open(key, file->bytes, file->size, &(engram_bank){0}, err);
}

static engram_status verify(engram_store *store, engram_check_part part, const engram_digest *key,
                            engram_error *err)
{
    engram_mapping file;
    engram_status st = engram_store_get_kv(store, key, &file, &(double){0}, err);
    if (st == ENGRAM_OK)
        st = part == ENGRAM_CHECK_PREFIXES ? check_prefix(&file, key, err)
                                           : engram_piece_check(file.bytes, file.size, key, err);
    engram_file_unmap(&file);
    return st;
}

/* A writer removes a file before it commits the removal of its row. Only once it has been waited
 * for is a missing file damage. */
static engram_status verify_alone(engram_store *store, engram_check_part part,
                                  const engram_digest *key, engram_error *err)
{
    bool has_turn = engram_store_begin(store, ENGRAM_TO_WRITE, NULL) == ENGRAM_OK;
    engram_status st = verify(store, part, key, err);
    if (has_turn) engram_store_end(store, ENGRAM_OK, NULL);
    return st;
}

static engram_status check_block(const engram_checkup *c, engram_check_part part,
                                 const engram_warm_block *block, engram_error *err)
{
    engram_store *store = c->memory->store;
    engram_error cause;
    engram_status outcome = verify(store, part, &block->key, &cause);
    if (outcome == ENGRAM_ERR_CORRUPT) outcome = verify_alone(store, part, &block->key, &cause);
    if (outcome == ENGRAM_ERR_NOT_FOUND) return ENGRAM_OK; /* it has gone since it was listed */

    engram_hex name = engram_digest_hex(&block->key);
    engram_status st = note(c, part, name.text, outcome, &cause, err);
    if (st != ENGRAM_OK || outcome == ENGRAM_OK || !c->repair) return st;
    st = engram_store_begin(store, ENGRAM_TO_WRITE, err);
    if (st != ENGRAM_OK) return st;
    return engram_checkup_commit(c, part, 1, engram_store_drop_warm(store, block, NULL, err), err);
}

static engram_status check_warm(const engram_checkup *c, engram_check_part part, engram_error *err)
{
    engram_buffer list = {0};
    engram_status st =
        engram_store_list_warm(c->memory->store, part == ENGRAM_CHECK_PREFIXES, &list, err);
    const engram_warm_block *blocks = list.data;
    for (size_t i = 0; st == ENGRAM_OK && i < list.size / sizeof *blocks; i++)
        st = check_block(c, part, &blocks[i], err);
    engram_buffer_free(&list);
    return st;
}

static engram_status check_object(const engram_checkup *c, engram_site *site,
                                  const engram_cold_object *object, engram_error *err)
{
    engram_store *store = c->memory->store;
    engram_error cause;
    engram_buffer bytes = {0};
    engram_status outcome = engram_thaw_bytes(site, object, &bytes, &cause);
    if (outcome == ENGRAM_OK && engram_site_is_up(site))
        outcome = engram_piece_check(bytes.data, bytes.size, &object->key, &cause);
    engram_buffer_free(&bytes);

    engram_status st = note(c, ENGRAM_CHECK_COLD, object->name.text, outcome, &cause, err);
    if (st != ENGRAM_OK || outcome == ENGRAM_OK || !c->repair) return st;
    st = engram_store_begin(store, ENGRAM_TO_WRITE, err);
    if (st != ENGRAM_OK) return st;
    return engram_checkup_commit(c, ENGRAM_CHECK_COLD, 1,
                                 engram_cold_condemn(store, &object->name, err), err);
}

static engram_status check_place(const engram_checkup *c, const char *place, engram_error *err)
{
    engram_buffer list = {0};
    engram_site *site = NULL;
    engram_status st = engram_cold_list(c->memory->store, place, &list, err);
    if (st == ENGRAM_OK)
        st = engram_need_site(c->memory, place, ENGRAM_TO_FETCH, ENGRAM_PATIENT, &site, err);
    const engram_cold_object *objects = list.data;
    size_t n = list.size / sizeof *objects;
    for (size_t i = 0; st == ENGRAM_OK && i < n && engram_site_is_up(site); i++)
        st = check_object(c, site, &objects[i], err);
    engram_buffer_free(&list);
    return st == ENGRAM_OK ? engram_sites_insist(c->memory, place, err) : st;
}

static engram_status check_cold(const engram_checkup *c, engram_error *err)
{
    engram_store *store = c->memory->store;
    engram_buffer place = {0};
    engram_sites_rouse(c->memory);
    engram_status st = engram_cold_next_place(store, ENGRAM_COLD_STORED, &place, err);
    while (st == ENGRAM_OK && place.size > 0) {
        st = check_place(c, place.data, err);
        if (st == ENGRAM_OK) st = engram_cold_next_place(store, ENGRAM_COLD_STORED, &place, err);
    }
    engram_buffer_free(&place);
    return st;
}

engram_status engram_check_kv(const engram_checkup *c, engram_error *err)
{
    engram_status st = check_warm(c, ENGRAM_CHECK_PREFIXES, err);
    if (st == ENGRAM_OK) st = check_warm(c, ENGRAM_CHECK_WARM, err);
    return st == ENGRAM_OK ? check_cold(c, err) : st;
}
