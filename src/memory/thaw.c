#include "memory/thaw.h"

#include "memory/handle.h"

engram_status engram_thaw_bytes(engram_site *site, const engram_cold_object *object,
                                engram_buffer *out, engram_error *err)
{
    engram_error cause;
    engram_status st =
        site->vault->ops->get(site->vault, object->name.text, object->n_bytes, out, &cause);
    if (st == ENGRAM_ERR_NOT_FOUND)
        return engram_fail(err, ENGRAM_ERR_CORRUPT, "stored KV: its object is missing");
    if (st == ENGRAM_ERR_LIMIT)
        return engram_fail(err, ENGRAM_ERR_CORRUPT, "stored KV: its object has grown");
    return engram_site_note(site, st, &cause, err);
}

static engram_status fetch(engram_engine *engine, engram_site *site,
                           const engram_cold_object *object, engram_held *held, engram_error *err)
{
    engram_error cause;
    engram_status st = engram_thaw_bytes(site, object, &held->thawed, &cause);
    if (!engram_site_is_up(site)) return ENGRAM_OK;
    if (st == ENGRAM_OK)
        st = engram_coding_open(engine, &held->entry.key, held->thawed.data, held->thawed.size,
                                &held->piece, &cause);
    if (st != ENGRAM_OK && st != ENGRAM_ERR_CORRUPT)
        return engram_fail(err, st, "%s", cause.message);
    held->cold_name = object->name;
    held->entry.cost_ms = object->cost_ms;
    held->damaged = st == ENGRAM_ERR_CORRUPT;
    if (held->damaged)
        engram_warn(&engine->memory->observer, "in the cold store, %s; reading its text again",
                    cause.message);
    return ENGRAM_OK;
}

engram_status engram_thaw(engram_engine *engine, engram_held *held, engram_error *err)
{
    engram *memory = engine->memory;
    if (!memory->store) return ENGRAM_OK;
    engram_cold_object object;
    engram_buffer place = {0};
    engram_site *site = NULL;
    engram_status st = engram_cold_find(memory->store, held->entry.passage, &held->entry.key,
                                        &object, &place, err);
    if (st == ENGRAM_OK && place.size > 0) {
        st = engram_need_site(memory, place.data, ENGRAM_TO_FETCH, ENGRAM_HURRIED, &site, err);
        if (st == ENGRAM_OK && engram_site_is_up(site))
            st = fetch(engine, site, &object, held, err);
        engram_sites_warn(memory, "until it is back, text is read again in its place");
    }
    engram_buffer_free(&place);
    return st;
}

/* The object stays, so that this KV can go cold again at no cost. */
engram_status engram_thaw_keep(engram_engine *engine, const engram_held *held, engram_error *err)
{
    engram *memory = engine->memory;
    if (*held->cold_name.text == '\0') return ENGRAM_OK;
    if (held->damaged) return engram_cold_condemn(memory->store, &held->cold_name, err);
    engram_status st = engram_cold_use(memory->store, &held->cold_name, err);
    if (st != ENGRAM_OK || memory->keeps_no_kv) return st;
    return engram_store_put_kv(memory->store, &held->entry, &held->thawed, &(engram_error){0}, err);
}
