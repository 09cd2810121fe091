#include "memory/sites.h"

#include "base/clock.h"
#include "memory/handle.h"
#include "net/s3_address.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

#define ID_SETTING "cold_id"

enum {
    REST_MS = 60 * 1000, /* after a failure, so that each question does not wait to see it again */
    FOLDER_DIGITS = 32
};

static bool is_own(const char *place)
{
    return strcmp(place, ENGRAM_OWN_PLACE) == 0;
}

void engram_put_place(const engram *memory, const char *place, engram_buffer *out)
{
    if (is_own(place) && engram_has_own_place(memory))
        engram_buffer_printf(out, "%s/", memory->folder);
    engram_buffer_puts(out, place);
}

static engram_status open_vault(engram *memory, engram_site *site, engram_error *err)
{
    const char *place = site->place;
    if (engram_is_s3(place))
        return engram_vault_open_s3(place, &memory->observer, &site->vault, err);
    if (is_own(place) && !engram_has_own_place(memory))
        return engram_fail(err, ENGRAM_ERR_IO, "it was in a folder that this store does not have");

    bool named = strcmp(place, engram_buffer_text(&memory->tiers.of[ENGRAM_TIER_PLACE])) == 0;
    engram_buffer path = {0};
    engram_put_place(memory, place, &path);
    engram_status st = engram_buffer_status(&path, err);
    if (st == ENGRAM_OK)
        st = engram_vault_open_folder(path.data, named || is_own(place), &site->vault, err);
    engram_buffer_free(&path);
    return st;
}

static engram_site *find_or_add(engram *memory, const char *place, engram_site_use use)
{
    for (engram_site *site = memory->sites; site; site = site->next)
        if (site->use == use && strcmp(site->place, place) == 0) return site;
    size_t size = strlen(place) + 1;
    engram_site *site = calloc(1, sizeof *site + size);
    if (!site) return NULL;
    memcpy(site->place, place, size);
    site->use = use;
    site->next = memory->sites;
    return memory->sites = site;
}

engram_status engram_need_site(engram *memory, const char *place, engram_site_use use,
                               engram_pace pace, engram_site **out, engram_error *err)
{
    engram_site *site = *out = find_or_add(memory, place, use);
    if (!site) return engram_fail_nomem(err);
    if (engram_now_ms() - site->failed_ms > REST_MS) site->fault.code = ENGRAM_OK;

    engram_error cause;
    bool closed = !site->vault && engram_site_is_up(site);
    engram_status st = closed ? open_vault(memory, site, &cause) : ENGRAM_OK;
    if (site->vault) site->vault->pace = pace;
    return st == ENGRAM_OK ? st : engram_site_note(site, st, &cause, err);
}

void engram_sites_free(engram_site *first)
{
    for (engram_site *site = first, *next; site; site = next) {
        next = site->next;
        if (site->vault) site->vault->ops->close(site->vault);
        free(site);
    }
}

/* A write that seemed to fail may have been made, so that object has still to be removed. */
engram_status engram_site_upload(engram *memory, engram_site *site,
                                 const engram_cold_object *object, const void *bytes, bool *stored,
                                 engram_error *err)
{
    engram_store *store = memory->store;
    engram_error cause;
    engram_status sent =
        site->vault->ops->put(site->vault, object->name.text, bytes, object->n_bytes, &cause);
    *stored = false;
    engram_status st = engram_store_begin(store, ENGRAM_TO_WRITE, err);
    if (st != ENGRAM_OK) return st;
    st = sent == ENGRAM_OK ? engram_cold_confirm(store, site->place, object, stored, err)
                           : engram_cold_condemn(store, &object->name, err);
    st = engram_store_end(store, st, err);
    return st == ENGRAM_OK ? engram_site_note(site, sent, &cause, err) : st;
}

/* ---- Outages ---- */

engram_status engram_site_note(engram_site *site, engram_status outcome, const engram_error *cause,
                               engram_error *err)
{
    if (outcome == ENGRAM_ERR_CANCELLED || outcome == ENGRAM_ERR_NOMEM)
        return engram_fail(err, outcome, "%s", cause->message);
    if (outcome == ENGRAM_OK) {
        site->reported = false;
        return ENGRAM_OK;
    }
    /* To a handle's callers, "not found" would mean a document or the store. */
    engram_error_set(&site->fault, outcome == ENGRAM_ERR_NOT_FOUND ? ENGRAM_ERR_IO : outcome,
                     "the cold store: %s", cause->message);
    site->failed_ms = engram_now_ms();
    return ENGRAM_OK;
}

void engram_sites_warn(engram *memory, const char *consequence)
{
    for (engram_site *site = memory->sites; site; site = site->next) {
        if (engram_site_is_up(site) || site->reported) continue;
        engram_warn(&memory->observer, "%s; %s", site->fault.message, consequence);
        site->reported = true;
    }
}

engram_status engram_sites_insist(engram *memory, const char *place, engram_error *err)
{
    for (engram_site *site = memory->sites; site; site = site->next) {
        if (engram_site_is_up(site) || strcmp(site->place, place) != 0) continue;
        site->reported = true;
        return engram_fail(err, site->fault.code, "%s", site->fault.message);
    }
    return ENGRAM_OK;
}

void engram_sites_rouse(engram *memory)
{
    for (engram_site *site = memory->sites; site; site = site->next) {
        site->fault.code = ENGRAM_OK;
        site->reported = false;
    }
}

/* ---- Names ---- */

static engram_status draw(engram_hex *out, engram_error *err)
{
    engram_digest noise;
    if (getentropy(noise.bytes, sizeof noise.bytes) != 0)
        return engram_fail_errno(err, "random numbers");
    *out = engram_digest_hex(&noise);
    return ENGRAM_OK;
}

static engram_status make_id(engram_store *store, engram_buffer *id, engram_error *err)
{
    engram_hex fresh;
    engram_status st = draw(&fresh, err);
    if (st == ENGRAM_OK) st = engram_store_begin(store, ENGRAM_TO_WRITE, err);
    if (st != ENGRAM_OK) return st;
    st = engram_store_get_setting(store, ID_SETTING, id, err); /* another may have been first */
    if (st == ENGRAM_OK && id->size == 0) {
        engram_buffer_puts(id, fresh.text);
        st = engram_store_set_setting(store, ID_SETTING, fresh.text, err);
    }
    return engram_store_end(store, st, err);
}

/* A copy of a store has its id, but not its path. So neither takes the other's for litter. */
engram_status engram_site_folder(engram *memory, const engram_site *site, engram_cold_name *out,
                                 engram_error *err)
{
    *out = (engram_cold_name){""};
    if (is_own(site->place)) return ENGRAM_OK;
    engram_buffer owner = {0};
    engram_status st = engram_store_get_setting(memory->store, ID_SETTING, &owner, err);
    if (st == ENGRAM_OK && owner.size == 0) st = make_id(memory->store, &owner, err);
    if (engram_has_own_place(memory)) engram_buffer_puts(&owner, memory->folder);
    if (st == ENGRAM_OK) st = engram_buffer_status(&owner, err);
    if (st == ENGRAM_OK) {
        engram_digest digest = engram_digest_of(owner.data, owner.size);
        engram_hex hex = engram_digest_hex(&digest);
        snprintf(out->text, sizeof out->text, "%.*s/", FOLDER_DIGITS, hex.text);
    }
    engram_buffer_free(&owner);
    return st;
}

engram_status engram_site_new_name(engram *memory, const engram_site *site, engram_cold_name *out,
                                   engram_error *err)
{
    engram_hex fresh;
    engram_status st = engram_site_folder(memory, site, out, err);
    if (st == ENGRAM_OK) st = draw(&fresh, err);
    if (st == ENGRAM_OK) memcpy(strchr(out->text, '\0'), fresh.text, sizeof fresh.text);
    return st;
}
