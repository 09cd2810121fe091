/* A bundle's entries, one at a time: checking their form, and storing them. */
#include "memory/trust.h"

#include "base/clock.h"
#include "exchange/fault.h"
#include "memory/batch.h"
#include "sketch/keys.h"
#include "sketch/values.h"
#include "store/caches.h"
#include "store/origins.h"
#include "store/readings.h"

#include <stdlib.h>

engram_token_index engram_trust_index(const engram_trust *t, engram_bundle_part part)
{
    return part == ENGRAM_BUNDLE_KEYS ? engram_keys_index(&t->engine->profile)
                                      : engram_values_index(&t->engine->lens);
}

static engram_status fail_length(engram_error *err)
{
    return engram_fail(err, ENGRAM_ERR_CORRUPT, "an entry is not of its passage's tokens");
}

/* They are sealed anew, under the name of this store's profile. */
static engram_status open_codes(const engram_trust *t, const engram_offered_passage *offer,
                                engram_bundle_part part, engram_buffer *out, engram_error *err)
{
    const engram_bundle_entry *entry = &offer->entries[part];
    engram_token_index index = engram_trust_index(t, part);
    engram_token_codes_start(out, &index.maker, &offer->passage, offer->n_tokens);
    index.maker = t->file->bundle.parts[part].maker;
    engram_status st =
        engram_token_index_add(&index, &offer->passage, entry->bytes, entry->size, err);
    if (st == ENGRAM_OK && index.owners.size != offer->n_tokens * sizeof(uint32_t))
        st = fail_length(err);
    engram_token_index_free(&index);
    if (st != ENGRAM_OK) return st;
    engram_buffer_put(out, (const uint8_t *)entry->bytes + out->size, entry->size - out->size);
    return engram_seal_finish(out, err);
}

static engram_status open_print(const engram_trust *t, const engram_offered_passage *offer,
                                const engram_buffer *bytes, engram_error *err)
{
    const engram_vector_space *space = &t->engine->prints.recipe.space;
    float *vector = calloc(space->dim, sizeof *vector);
    if (!vector) return engram_fail_nomem(err);
    engram_status st =
        engram_vector_decode(space, &offer->passage, bytes->data, bytes->size, vector, err);
    free(vector);
    return st;
}

static engram_status open_kv(const engram_trust *t, const engram_offered_passage *offer,
                             engram_held *held, engram_error *err)
{
    held->entry = engram_passage_entry(t->engine, &offer->passage);
    engram_status st = engram_coding_open(t->engine, &held->entry.key, held->made.data,
                                          held->made.size, &held->piece, err);
    bool fits = held->piece.n_tokens == offer->n_tokens &&
                held->piece.first_position == engram_n_tokens(&t->engine->opening);
    return st != ENGRAM_OK || fits ? st : fail_length(err);
}

engram_status engram_trust_open(engram_trust *t, const engram_offered_passage *offer,
                                engram_bundle_part part, engram_held *held, engram_error *err)
{
    const engram_bundle_entry *entry = &offer->entries[part];
    engram_status st = ENGRAM_OK;
    if (part <= ENGRAM_BUNDLE_VALUES) {
        st = open_codes(t, offer, part, &held->made, err);
    } else {
        engram_buffer_put(&held->made, entry->bytes, entry->size); /* which aligns them */
        st = engram_buffer_status(&held->made, err);
        if (st == ENGRAM_OK)
            st = part == ENGRAM_BUNDLE_KV ? open_kv(t, offer, held, err)
                                          : open_print(t, offer, &held->made, err);
    }
    if (st != ENGRAM_OK) engram_error_at(err, entry->offset);
    return st;
}

typedef struct {
    engram_trust *trust;
    const char *origin;
    engram_bundle_part part;
    int64_t date; /* as for KV that is read ahead, it evicts none that questions have been using */
} keeper;

static engram_status keep_kv(keeper *k, engram_held *held, bool *kept, engram_error *err)
{
    engram *memory = k->trust->memory;
    if (engram_store_has_kv(memory->store, &held->entry.key)) return ENGRAM_OK;
    held->entry.time = k->date--;
    held->entry.cost_ms = k->trust->ms_per_token * (double)held->piece.n_tokens;
    engram_status st = engram_held_put(k->trust->engine, held, err);
    *kept =
        engram_store_has_kv(memory->store, &held->entry.key); /* the budget may have refused it */
    memory->tally.n_with_kv += *kept;
    return st;
}

static engram_status keep_reading(const keeper *k, const engram_offered_passage *offer,
                                  const engram_buffer *bytes, bool *kept, engram_error *err)
{
    engram *memory = k->trust->memory;
    const engram_engine *engine = k->trust->engine;
    int64_t reader = k->part == ENGRAM_BUNDLE_KEYS     ? engine->reader
                     : k->part == ENGRAM_BUNDLE_VALUES ? engine->lens_reader
                                                       : engine->prints.reader;
    engram_buffer own = {0};
    engram_status st = engram_store_get_reading(memory->store, reader, &offer->passage, &own, err);
    *kept = own.size == 0;
    engram_buffer_free(&own);
    if (st != ENGRAM_OK || !*kept) return st;
    memory->tally.n_with_keys += k->part == ENGRAM_BUNDLE_KEYS;
    size_t n_tokens = k->part == ENGRAM_BUNDLE_PRINTS ? 0 : offer->n_tokens;
    return engram_store_put_reading(memory->store, reader, &offer->passage, n_tokens, bytes, err);
}

static engram_status keep(const engram_bundle_entry *entry, void *user, engram_error *err)
{
    keeper *k = user;
    engram *memory = k->trust->memory;
    const engram_offered_passage *offer = engram_find_offer(k->trust, &entry->name);
    bool theirs = false, kept = false;
    engram_status st = engram_poll(&memory->observer, err);
    if (st == ENGRAM_OK && offer)
        st = engram_store_is_only_from(memory->store, &offer->passage, k->origin, &theirs, err);
    if (st != ENGRAM_OK || !theirs) return st;

    engram_held held = {0};
    st = engram_trust_open(k->trust, offer, k->part, &held, err);
    if (st == ENGRAM_OK)
        st = k->part == ENGRAM_BUNDLE_KV ? keep_kv(k, &held, &kept, err)
                                         : keep_reading(k, offer, &held.made, &kept, err);
    if (st == ENGRAM_OK && kept)
        st = engram_store_trust(memory->store, &offer->passage, k->origin, err);
    engram_buffer_free(&held.made);
    return st;
}

engram_status engram_trust_store(engram_trust *t, const char *origin, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    keeper k = {t, origin, ENGRAM_BUNDLE_KEYS, engram_date_read_ahead()};
    for (; st == ENGRAM_OK && k.part <= ENGRAM_BUNDLE_KV; k.part++)
        if (!t->left[k.part]) st = engram_bundle_each(t->file, k.part, keep, &k, err);
    return st;
}
