#include "memory/merge.h"

#include "base/clock.h"
#include "base/utf8.h"
#include "memory/cut.h"
#include "memory/note.h"
#include "memory/printing.h"
#include "store/readings.h"
#include "text/decode.h"

#include <stdlib.h>

engram_status engram_clean_document(const engram_source_document *raw, uint64_t max_bytes,
                                    engram_clean *out, engram_error *err)
{
    engram_clean_free(out);
    if (*raw->id == '\0' || !engram_utf8_valid(raw->id))
        return engram_fail(err, ENGRAM_ERR_INVALID, "a document's id must be UTF-8, and not empty");
    if (raw->size > max_bytes)
        return engram_fail(err, ENGRAM_ERR_LIMIT, "%s: larger than the limit of %llu bytes",
                           raw->id, (unsigned long long)max_bytes);
    engram_status st = engram_text_normalise(raw->text, raw->size, &out->text, err);
    if (st == ENGRAM_OK)
        st = engram_text_normalise(raw->title, strlen(raw->title), &out->title, err);
    if (st == ENGRAM_OK) st = engram_metadata_normalise(raw->metadata, &out->metadata, err);
    out->document = (engram_source_document){raw->id, engram_buffer_text(&out->title),
                                             engram_buffer_text(&out->metadata),
                                             engram_buffer_text(&out->text), out->text.size};
    return st;
}

void engram_clean_free(engram_clean *clean)
{
    engram_buffer_free(&clean->title);
    engram_buffer_free(&clean->metadata);
    engram_buffer_free(&clean->text);
}

engram_status engram_merge_begin(engram_merge *m, engram *memory, const engram_parcel *parcel,
                                 const engram_import_options *options, engram_error *err)
{
    *m = (engram_merge){.memory = memory,
                        .origin = {parcel->origin.data, ENGRAM_UNWATCHED},
                        .space = engram_import_space(options),
                        .anywhere = !options->space};
    engram_status st = engram_need_store(memory, true, err);
    if (st == ENGRAM_OK) st = engram_store_begin(memory->store, ENGRAM_TO_WRITE, err);
    m->begun = st == ENGRAM_OK;
    return st == ENGRAM_OK ? engram_store_start_roll(memory->store, err) : st;
}

/* The document that has some name, if there is one. */
typedef struct {
    const engram_merge *merge;
    const engram_digest *wanted;
    int64_t id;
    bool same, shared;
} holder;

static engram_status note_origin(const engram_origin *origin, void *user, engram_error *err)
{
    (void)err;
    holder *h = user;
    h->shared |=
        strcmp(origin->path, h->merge->origin.path) != 0 || origin->device != ENGRAM_UNWATCHED;
    return ENGRAM_OK;
}

static engram_status note_holder(const engram_stored_document *document, void *user,
                                 engram_error *err)
{
    holder *h = user;
    h->id = document->id;
    h->same = engram_digest_equal(&document->digest, h->wanted);
    return engram_store_each_origin(h->merge->memory->store, h->id, note_origin, h, err);
}

/* Finds the document that `d` is, or else names it, and finds any that it replaces. */
static engram_status find_place(engram_merge *m, engram_stored_document *d, const char *alias,
                                holder *out, engram_error *err)
{
    engram_store *store = m->memory->store;
    holder first = {m, &d->digest}, second = first, twin = {.same = true, .shared = true};
    engram_status st = engram_store_each_named(store, d->name, d->space, note_holder, &first, err);
    if (st == ENGRAM_OK)
        st = engram_store_each_named(store, alias, d->space, note_holder, &second, err);
    if (st == ENGRAM_OK)
        st = engram_store_find_twin(store, &d->digest, m->anywhere ? NULL : d->space,
                                    m->origin.path, &twin.id, err);
    bool renamed = first.shared || (second.id && !second.shared);
    *out = first.same ? first : second.same ? second : twin.id ? twin : renamed ? second : first;
    if (st != ENGRAM_OK || out->same || !renamed) return st;
    if (out->shared)
        return engram_fail(
            err, ENGRAM_ERR_INVALID,
            "the id \"%s\" belongs to a different document; import into another space", d->name);
    d->name = alias;
    m->n_renamed += out->id == 0;
    return ENGRAM_OK;
}

/* Sets *fresh if the document's row was written, and its contents have yet to be. */
static engram_status settle(engram_merge *m, engram_stored_document *d, const char *alias,
                            bool *fresh, engram_error *err)
{
    engram_store *store = m->memory->store;
    engram_tally *t = &m->memory->tally;
    const char *given = d->name;
    holder place;
    bool again = false;
    engram_status st = find_place(m, d, alias, &place, err);
    if (st != ENGRAM_OK) return st;
    ++*(place.same ? &t->n_unchanged : place.id ? &t->n_updated : &t->n_added);
    d->id = place.id;
    *fresh = !place.same;
    if (*fresh) st = engram_store_put_document(store, d, err);
    if (st == ENGRAM_OK) st = engram_store_put_origin(store, d->id, &m->origin, false, err);
    if (st == ENGRAM_OK) st = engram_store_enrol(store, d->id, &again, err);
    if (st != ENGRAM_OK || !again || !*fresh) return st;
    return engram_fail(err, ENGRAM_ERR_INVALID, "two documents have the id \"%s\"", given);
}

static engram_status put(engram_merge *m, const engram_source_document *document,
                         const engram_digest *digest, int64_t *id, bool *fresh, engram_error *err)
{
    engram_stored_document stored = {.name = document->id,
                                     .space = m->space,
                                     .title = document->title,
                                     .metadata = document->metadata,
                                     .digest = *digest,
                                     .n_bytes = document->size,
                                     .modified = engram_epoch_us() / 1000000};
    engram_digest origin = engram_digest_of(m->origin.path, strlen(m->origin.path));
    engram_hex hex = engram_digest_hex(&origin);
    char *alias = engram_format("%s~%.6s", document->id, hex.text);
    engram_status st = alias ? engram_poll(&m->memory->observer, err) : engram_fail_nomem(err);
    if (st == ENGRAM_OK) st = settle(m, &stored, alias, fresh, err);
    *id = stored.id;
    free(alias);
    return st;
}

engram_status engram_merge_text(engram_merge *m, const engram_source_document *document,
                                int64_t *id, engram_error *err)
{
    engram_clean clean = {0};
    int64_t stored = 0;
    bool fresh = false;
    engram_status st = engram_clean_document(document, m->memory->max_document_bytes, &clean, err);
    if (st == ENGRAM_OK) {
        engram_digest digest = engram_digest_of_document(&clean.document);
        st = put(m, &clean.document, &digest, &stored, &fresh, err);
    }
    if (st == ENGRAM_OK && fresh)
        st = engram_put_passages(m->memory, stored, &clean.document, NULL, err);
    m->memory->tally.n_texts++;
    if (id) *id = stored;
    engram_clean_free(&clean);
    return st;
}

engram_status engram_merge_print(engram_merge *m, const engram_source_document *document,
                                 engram_printer *printer, const float *fingerprint,
                                 engram_error *err)
{
    engram_store *store = m->memory->store;
    engram_vector_space space = engram_printer_space(printer);
    engram_clean clean = {0};
    engram_buffer sealed = {0};
    engram_digest digest = {0};
    int64_t id = 0;
    bool fresh = false;
    engram_status st = engram_clean_document(document, 0, &clean, err);
    if (st == ENGRAM_OK) {
        digest = engram_digest_of_document(&clean.document);
        digest = engram_digest_chain(&digest, &space.name, sizeof space.name);
        digest = engram_digest_chain(&digest, fingerprint, space.dim * sizeof *fingerprint);
        st = put(m, &clean.document, &digest, &id, &fresh, err);
    }
    if (st == ENGRAM_OK) st = engram_store_put_printer(store, printer, NULL, err);
    if (st == ENGRAM_OK) st = engram_vector_encode(&space, &digest, fingerprint, &sealed, err);
    /* The one that is there may be damaged. */
    if (st == ENGRAM_OK && !fresh) st = engram_store_drop_imports(store, id, err);
    if (st == ENGRAM_OK) st = engram_store_put_import(store, id, printer->id, &sealed, err);
    engram_buffer_free(&sealed);
    engram_clean_free(&clean);
    return st;
}

engram_status engram_merge_end(engram_merge *m, engram_status outcome, engram_error *err)
{
    if (!m->begun) return outcome;
    engram *memory = m->memory;
    engram_status st = outcome;
    if (st == ENGRAM_OK) st = engram_store_sweep(memory->store, &memory->tally.n_bytes_freed, err);
    st = engram_store_end(memory->store, st, err);
    if (st == ENGRAM_OK && m->n_renamed > 0)
        engram_note(memory,
                    "Documents whose ids were taken by different ones, and now end in ~ and six "
                    "digits: %llu.",
                    (unsigned long long)m->n_renamed);
    return st;
}
