/* The format "bundle", on its way out. It copies what is stored, and loads no model. */
#include "memory/format_bundle.h"

#include "base/json.h"
#include "base/utf8.h"
#include "memory/lookup.h"
#include "memory/note.h"
#include "memory/outgoing.h"
#include "memory/printing.h"
#include "store/caches.h"
#include "store/codebooks.h"

typedef struct {
    engram *memory;
    const engram_export_options *options;
    engram_bundle_writer writer;
    int64_t only; /* the one document, or 0 */
    int64_t readers[ENGRAM_BUNDLE_N_PARTS];
    engram_buffer passages, codebooks; /* digests */
    engram_buffer scratch;
} packer;

static engram_status pack_document(const engram_stored_document *d, void *user, engram_error *err)
{
    packer *p = user;
    if (d->n_passages == 0 && !p->options->document) return ENGRAM_OK; /* only a fingerprint */
    if (p->options->document) p->only = d->id;
    bool apart = !p->only && !p->options->space && strcmp(d->space, "default") != 0;
    engram_buffer *line = &p->scratch;
    engram_buffer_truncate(line, 0);
    engram_status st = engram_poll(&p->memory->observer, err);
    if (st == ENGRAM_OK) st = engram_document_text(p->memory->store, d->id, line, NULL, err);
    if (st != ENGRAM_OK) return st;
    if (!engram_utf8_valid(d->title) || !engram_utf8_valid(engram_buffer_text(line)))
        return engram_fail(err, ENGRAM_ERR_CORRUPT, "%s is damaged: run `engram check`", d->name);

    json_t *row = json_pack("{ss ss* ss ss}", "_id", d->name, "space", apart ? d->space : NULL,
                            "title", d->title, "text", engram_buffer_text(line));
    engram_buffer_truncate(line, 0);
    engram_buffer_puts(line, "{");
    engram_json_dump(line, row, JSON_COMPACT | JSON_EMBED);
    engram_buffer_printf(line, ",\"metadata\":%s}\n", d->metadata);
    json_decref(row);
    p->memory->tally.n_exported++;
    engram_bundle_entry entry = {.bytes = line->data, .size = line->size};
    st = engram_buffer_status(line, err);
    return st == ENGRAM_OK ? engram_bundle_put(&p->writer, ENGRAM_BUNDLE_DOCUMENTS, &entry, err)
                           : st;
}

static engram_status pack_documents(packer *p, engram_error *err)
{
    const engram_export_options *o = p->options;
    engram_status st =
        o->document ? engram_look_up(p->memory, o->document, o->space, false, pack_document, p, err)
                    : engram_outgoing_each(p->memory, o->space, pack_document, p, err);
    if (st != ENGRAM_OK || p->memory->tally.n_exported > 0) return st;
    return engram_fail(err, ENGRAM_ERR_NOT_FOUND, "%s has nothing to export",
                       o->space ? "that space" : "the store");
}

/* Fingerprints go with the keys, if the store has any. */
static void name_printer(packer *p)
{
    engram_printers all;
    if (engram_find_printers(p->memory, false, &all, NULL) == ENGRAM_OK) {
        p->readers[ENGRAM_BUNDLE_PRINTS] = all.target->reader;
        p->writer.bundle.parts[ENGRAM_BUNDLE_PRINTS].maker = all.target->space;
    }
    engram_buffer_free(&all.printers);
}

static engram_status name_makers(packer *p, engram_error *err)
{
    engram_bundle *b = &p->writer.bundle;
    engram_stored_reader keys, values;
    engram_buffer model = {0};
    engram_status st = engram_store_get_searchers(p->memory->store, &keys, &values, err);
    if (st != ENGRAM_OK) return st;
    if (keys.id == 0)
        return engram_fail(err, ENGRAM_ERR_NOT_FOUND,
                           "the store has no search keys or KV: run `engram read`");
    b->identity = keys.name;
    b->parts[ENGRAM_BUNDLE_KEYS].maker = keys.profile;
    b->parts[ENGRAM_BUNDLE_VALUES].maker = values.profile;
    p->readers[ENGRAM_BUNDLE_KEYS] = keys.id;
    p->readers[ENGRAM_BUNDLE_VALUES] = values.id;
    name_printer(p);

    st = engram_get_stored_choice(p->memory, ENGRAM_CHOICE_SEARCH_MODEL, &model, err);
    if (st == ENGRAM_OK && model.size == 0)
        st = engram_get_stored_choice(p->memory, ENGRAM_CHOICE_MODEL, &model, err);
    engram_copy_fitting(b->model, sizeof b->model, engram_public_name(engram_buffer_text(&model)));
    engram_buffer_free(&model);
    return st;
}

/* One damaged entry would make the receiver refuse them all. */
static bool is_whole(const engram_bundle_entry *entry, const engram_digest *key)
{
    engram_reader r = {entry->bytes, entry->size};
    engram_kind kind = {.name = ""};
    engram_read_bytes(&r, kind.magic, sizeof kind.magic);
    kind.version = engram_read_u32(&r);
    return engram_seal_open(entry->bytes, entry->size, &kind, key, &r, NULL) == ENGRAM_OK;
}

static engram_status pack_reading(packer *p, engram_bundle_part part, const engram_digest *passage,
                                  engram_error *err)
{
    engram_status st =
        engram_store_get_reading(p->memory->store, p->readers[part], passage, &p->scratch, err);
    engram_bundle_entry entry = {*passage, p->scratch.data, p->scratch.size};
    engram_digest key =
        engram_digest_chain(&p->writer.bundle.parts[part].maker, passage, sizeof *passage);
    if (st != ENGRAM_OK || !is_whole(&entry, &key)) return st;
    return engram_bundle_put(&p->writer, part, &entry, err);
}

/* Sets *found unless the piece names a codebook that the store has lost. */
static engram_status note_codebook(packer *p, const engram_bundle_entry *piece, bool *found,
                                   engram_error *err)
{
    engram_digest id;
    const engram_codec *codec = engram_piece_peek(piece->bytes, piece->size, &id);
    const engram_digest *known = p->codebooks.data;
    *found = codec && !codec->fitted;
    for (size_t i = 0; codec && !*found && i < p->codebooks.size / sizeof id; i++)
        *found = engram_digest_equal(&known[i], &id);
    if (*found || !codec) return ENGRAM_OK;

    engram_buffer_truncate(&p->scratch, 0);
    engram_status st = engram_store_get_codebook(p->memory->store, &id, &p->scratch, err);
    engram_digest digest = engram_digest_of(p->scratch.data, p->scratch.size);
    *found = engram_digest_equal(&digest, &id);
    if (*found) engram_buffer_put(&p->codebooks, &id, sizeof id);
    return st == ENGRAM_OK ? engram_buffer_status(&p->codebooks, err) : st;
}

static engram_status pack_kv(packer *p, engram_bundle_part part, const engram_digest *passage,
                             engram_error *err)
{
    engram_digest key = engram_digest_chain(&p->writer.bundle.identity, passage, sizeof *passage);
    engram_mapping file;
    bool usable = false;
    engram_status st = engram_store_get_kv(p->memory->store, &key, &file, &(double){0}, err);
    if (st == ENGRAM_ERR_NOT_FOUND || st == ENGRAM_ERR_CORRUPT) return ENGRAM_OK;
    engram_bundle_entry entry = {*passage, file.bytes, file.size};
    if (st == ENGRAM_OK && is_whole(&entry, &key)) st = note_codebook(p, &entry, &usable, err);
    if (st == ENGRAM_OK && usable) st = engram_bundle_put(&p->writer, part, &entry, err);
    engram_file_unmap(&file);
    return st;
}

static engram_status pack_codebook(packer *p, engram_bundle_part part, const engram_digest *id,
                                   engram_error *err)
{
    engram_buffer_truncate(&p->scratch, 0);
    engram_status st = engram_store_get_codebook(p->memory->store, id, &p->scratch, err);
    engram_bundle_entry entry = {*id, p->scratch.data, p->scratch.size};
    return st == ENGRAM_OK ? engram_bundle_put(&p->writer, part, &entry, err) : st;
}

static engram_status pack_part(packer *p, engram_bundle_part part, engram_error *err)
{
    const engram_buffer *list = part == ENGRAM_BUNDLE_CODEBOOKS ? &p->codebooks : &p->passages;
    const engram_digest *names = list->data;
    size_t n = list->size / sizeof *names;
    engram_status st = ENGRAM_OK;
    for (size_t i = 0; st == ENGRAM_OK && i < n; i++) {
        st = (part < ENGRAM_BUNDLE_KV    ? pack_reading
              : part == ENGRAM_BUNDLE_KV ? pack_kv
                                         : pack_codebook)(p, part, &names[i], err);
        if (st == ENGRAM_OK) st = engram_poll(&p->memory->observer, err);
    }
    uint64_t n_lacking = n - p->writer.bundle.parts[part].n_entries;
    if (st == ENGRAM_OK && n_lacking > 0 &&
        (part == ENGRAM_BUNDLE_KEYS || part == ENGRAM_BUNDLE_KV))
        engram_warn(
            &p->memory->observer, "%llu of %zu passages have no %s here, and go as text alone",
            (unsigned long long)n_lacking, n, part == ENGRAM_BUNDLE_KV ? "warm KV" : "search keys");
    return st;
}

static engram_status pack(packer *p, engram_error *err)
{
    const engram_export_options *o = p->options;
    engram_status st = pack_documents(p, err);
    if (st != ENGRAM_OK || (!o->keys && !o->kv)) return st;
    st = name_makers(p, err);
    if (st == ENGRAM_OK)
        st = engram_store_list_digests(p->memory->store, o->space, p->only, &p->passages, err);
    for (engram_bundle_part part = ENGRAM_BUNDLE_KEYS; part < ENGRAM_BUNDLE_N_PARTS; part++)
        if (st == ENGRAM_OK && (part < ENGRAM_BUNDLE_KV ? o->keys : o->kv))
            st = pack_part(p, part, err);
    if (st == ENGRAM_OK && !o->keys && p->codebooks.size > 0)
        engram_note(p->memory,
                    "Search keys cannot be made from KV of this codec, so without --keys "
                    "the receiver's model still has to read the text.");
    p->memory->tally.n_with_keys = p->writer.bundle.parts[ENGRAM_BUNDLE_KEYS].n_entries;
    p->memory->tally.n_with_kv = p->writer.bundle.parts[ENGRAM_BUNDLE_KV].n_entries;
    return st;
}

engram_status engram_export_bundle(engram *memory, const engram_export_options *options,
                                   engram_draft *out, engram_error *err)
{
    packer p = {.memory = memory, .options = options};
    engram_status st = engram_bundle_start(&p.writer, out, err);
    if (st == ENGRAM_OK) st = engram_store_begin(memory->store, ENGRAM_TO_READ, err);
    if (st == ENGRAM_OK) st = engram_store_end(memory->store, pack(&p, err), err);
    engram_buffer_free(&p.passages);
    engram_buffer_free(&p.codebooks);
    engram_buffer_free(&p.scratch);
    return engram_bundle_end(&p.writer, st, err);
}
