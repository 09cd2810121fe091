#include "memory/trust.h"

#include "exchange/fault.h"
#include "memory/cut.h"
#include "memory/format_bundle.h"
#include "memory/note.h"
#include "memory/prompt.h"
#include "memory/reader.h"

#include <stdlib.h>

enum { MAX_CODEBOOKS = 64 };

static int by_passage(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(engram_digest));
}

engram_offered_passage *engram_find_offer(const engram_trust *t, const engram_digest *passage)
{
    return bsearch(passage, t->offers.data, engram_n_offers(t), sizeof(engram_offered_passage),
                   by_passage);
}

/* The profile and the lens are this store's own. A bundle's would decide how all else is found. */
static engram_status enrol(engram_trust *t, engram_error *err)
{
    const engram_bundle *b = &t->file->bundle;
    engram_context *context = NULL;
    engram_status st = engram_need_store(t->memory, true, err);
    if (st == ENGRAM_OK) st = engram_find_searcher(t->memory, &t->engine, err);
    if (st == ENGRAM_OK) st = engram_need_reading_context(t->engine, &context, err);
    if (st != ENGRAM_OK) return st;
    engram_engine *engine = t->engine;
    if (!engine->has_geometry || !engram_digest_equal(&engine->reading, &b->identity))
        return engram_fail(
            err, ENGRAM_ERR_INVALID,
            "its KV and keys were made by another model file, \"%s\", and not by %s; "
            "give --model, or leave out --trust-kv to take only the text",
            b->model, engram_buffer_text(&engine->name));
    st = engram_enrol_reader(engine, err);
    if (st == ENGRAM_OK && !engram_profile_searches(&engine->profile))
        st = engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                         "this model has no use for KV or keys here; leave out --trust-kv");
    return st == ENGRAM_OK ? engram_prints_enrol(engine, err) : st;
}

engram_status engram_passage_tokens(const engram_model *model, const engram_stored_passage *passage,
                                    engram_buffer *tokens, engram_error *err)
{
    return engram_prompt_tokens_n(model, passage->title, passage->text, passage->size, SIZE_MAX,
                                  tokens, err);
}

static engram_status note_passage(const engram_stored_passage *passage, void *user,
                                  engram_error *err)
{
    engram_trust *t = user;
    engram_buffer tokens = {0};
    engram_status st = engram_passage_tokens(t->engine->model, passage, &tokens, err);
    engram_buffer_put(&t->offers,
                      &(engram_offered_passage){passage->digest, engram_n_tokens(&tokens)},
                      sizeof(engram_offered_passage));
    engram_buffer_free(&tokens);
    if (st == ENGRAM_OK) st = engram_buffer_status(&t->offers, err);
    return st == ENGRAM_OK ? engram_poll(&t->memory->observer, err) : st;
}

static engram_status note_document(const engram_source_document *document, const char *space,
                                   void *t, engram_error *err)
{
    (void)space;
    return engram_cut_passages(document, note_passage, t, err);
}

static engram_status list_passages(engram_trust *t, engram_error *err)
{
    engram_status st = engram_bundle_each_row(t->file, UINT64_MAX, note_document, t, err);
    engram_offered_passage *offers = t->offers.data;
    if (st != ENGRAM_OK || !offers) return st;
    size_t n = 1;
    qsort(offers, engram_n_offers(t), sizeof *offers, by_passage);
    for (size_t i = 1; i < engram_n_offers(t); i++)
        if (by_passage(&offers[i], &offers[n - 1]) != 0) offers[n++] = offers[i];
    engram_buffer_truncate(&t->offers, n * sizeof *offers);
    return ENGRAM_OK;
}

static engram_status adopt(const engram_bundle_entry *entry, void *user, engram_error *err)
{
    const engram_trust *t = user;
    engram_status st = engram_coding_adopt(t->engine, entry->bytes, entry->size, err);
    if (st != ENGRAM_OK) engram_error_at(err, entry->offset);
    return st;
}

typedef struct {
    engram_trust *trust;
    engram_bundle_part part;
} sorter;

/* An entry that names no passage is passed over: another version may cut them elsewhere. */
static engram_status file_entry(const engram_bundle_entry *entry, void *user, engram_error *err)
{
    const sorter *s = user;
    engram_offered_passage *offer = engram_find_offer(s->trust, &entry->name);
    if (!offer || s->trust->left[s->part]) return ENGRAM_OK;
    if (offer->entries[s->part].bytes)
        return engram_fail_at(err, ENGRAM_ERR_CORRUPT, entry->offset, "a passage has two entries");
    offer->entries[s->part] = *entry;

    engram_held held = {0};
    engram_status st = engram_trust_open(s->trust, offer, s->part, &held, err);
    engram_buffer_free(&held.made);
    st = engram_trust_excuse(s->trust, s->part, st);
    return st == ENGRAM_OK ? engram_poll(&s->trust->memory->observer, err) : st;
}

static void leave(engram_trust *t, engram_bundle_part part)
{
    static const char *const names[] = {"", "search keys", "value codes", "fingerprints", "KV"};
    t->left[part] = true;
    if (t->file->bundle.parts[part].n_entries > 0)
        engram_note(t->memory, "Left the bundle's %s: %s.", names[part],
                    part == ENGRAM_BUNDLE_PRINTS ? "this store does not take their kind"
                                                 : "the model's profile here differs");
}

/* Profiles of one model from two machines differ by rounding, so their keys usually do agree. */
engram_status engram_trust_excuse(engram_trust *t, engram_bundle_part part, engram_status outcome)
{
    if (outcome != ENGRAM_ERR_CORRUPT || part > ENGRAM_BUNDLE_VALUES) return outcome;
    engram_token_index ours = engram_trust_index(t, part);
    if (engram_digest_equal(&ours.maker, &t->file->bundle.parts[part].maker)) return outcome;
    leave(t, part);
    return ENGRAM_OK;
}

engram_status engram_trust_check(engram_trust *t, engram_error *err)
{
    const engram_bundle *b = &t->file->bundle;
    if (b->parts[ENGRAM_BUNDLE_CODEBOOKS].n_entries > MAX_CODEBOOKS)
        return engram_fail_at(err, ENGRAM_ERR_LIMIT, b->parts[ENGRAM_BUNDLE_CODEBOOKS].offset,
                              "more codebooks than the limit of %d", MAX_CODEBOOKS);
    engram_status st = enrol(t, err);
    if (st != ENGRAM_OK) return st;
    const engram_prints *prints = &t->engine->prints;
    if (!t->engine->profile.splices) leave(t, ENGRAM_BUNDLE_KV);
    if (!t->engine->lens_reader) leave(t, ENGRAM_BUNDLE_VALUES);
    if (!prints->reader ||
        !engram_digest_equal(&prints->recipe.space.name, &b->parts[ENGRAM_BUNDLE_PRINTS].maker))
        leave(t, ENGRAM_BUNDLE_PRINTS);

    st = list_passages(t, err);
    if (st == ENGRAM_OK) st = engram_bundle_each(t->file, ENGRAM_BUNDLE_CODEBOOKS, adopt, t, err);
    for (sorter s = {t, ENGRAM_BUNDLE_KEYS}; st == ENGRAM_OK && s.part <= ENGRAM_BUNDLE_KV;
         s.part++)
        st = engram_bundle_each(t->file, s.part, file_entry, &s, err);
    return st == ENGRAM_OK ? engram_trust_sample(t, err) : st;
}
