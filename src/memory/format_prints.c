/* The format "fingerprints". The file is its documents' origin, as one of JSON Lines would be. */
#include "memory/format_prints.h"

#include "base/clock.h"
#include "base/disk.h"
#include "exchange/prints_file.h"
#include "memory/deleted.h"
#include "memory/ingest.h"
#include "memory/printing.h"
#include "sketch/anchors.h"
#include "store/documents.h"
#include "store/origins.h"
#include "store/readings.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    engram *memory;
    engram_origin origin;
    engram_prints_file file;
    engram_printer printer;
    engram_reader vectors; /* those that are left */
    engram_stored_document document;
    bool unchanged;
} importer;

static engram_reader reader_of(const importer *im, engram_prints_part part)
{
    return (engram_reader){im->file.parts[part].bytes, im->file.parts[part].size};
}

static engram_grid read_rows(engram_reader *r, size_t n_rows, size_t dim)
{
    engram_grid rows = engram_grid_new(n_rows, dim);
    for (size_t i = 0; rows.numbers && i < n_rows * dim; i++) {
        engram_half half = 0;
        engram_read_bytes(r, &half, sizeof half);
        rows.numbers[i] = engram_half_to_float(half);
    }
    return rows;
}

/* Anchors of other texts would make a bridge that leads nowhere. */
static engram_status identify(importer *im, engram_error *err)
{
    const engram_prints_file *file = &im->file;
    engram_digest texts = engram_anchor_texts_digest();
    size_t size = engram_n_anchors() * file->dim * sizeof(engram_half);
    if (!engram_digest_equal(&texts, &file->anchor_texts) ||
        file->parts[ENGRAM_PRINTS_ANCHORS].size != size)
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                           "its anchors are not of the texts that this Engram carries");
    engram_print_kind kind;
    engram_status st = engram_print_kind_parse(file->kind, &kind, err);
    im->printer = (engram_printer){.space = file->space, .dim = file->dim};
    snprintf(im->printer.kind, sizeof im->printer.kind, "%s", kind.name);
    snprintf(im->printer.model, sizeof im->printer.model, "%s", file->model);
    return st;
}

static engram_status put_printer(importer *im, engram_error *err)
{
    engram_vector_space space = engram_printer_space(&im->printer);
    engram_reader r = reader_of(im, ENGRAM_PRINTS_ANCHORS);
    engram_grid anchors = read_rows(&r, engram_n_anchors(), space.dim);
    engram_buffer sealed = {0};
    engram_status st = anchors.numbers ? engram_anchors_encode(&space, anchors, &sealed, err)
                                       : engram_fail_nomem(err);
    if (st == ENGRAM_OK)
        st = engram_store_put_printer(im->memory->store, &im->printer, &sealed, err);
    engram_grid_free(&anchors);
    engram_buffer_free(&sealed);
    return st;
}

static engram_status fail_taken(const importer *im, const char *by, engram_error *err)
{
    return engram_fail(err, ENGRAM_ERR_INVALID,
                       "the id \"%s\" belongs to a different document, from %s; forget that one, "
                       "or import into another space",
                       im->document.name, by);
}

static engram_status succeed(const engram_stored_document *old, void *user, engram_error *err)
{
    importer *im = user;
    im->document.id = old->id;
    im->unchanged = engram_digest_equal(&old->digest, &im->document.digest);
    if (im->unchanged) im->document.modified = old->modified;
    return old->n_passages > 0 ? fail_taken(im, "text that was added", err) : ENGRAM_OK;
}

static engram_status yield_to(const engram_origin *rival, void *im, engram_error *err)
{
    if (engram_origin_is_gone(rival)) return ENGRAM_OK;
    return fail_taken(im, rival->path, err);
}

/* An unchanged document is stored again too, which mends any damage to it. */
static engram_status put_document(importer *im, engram_error *err)
{
    engram_store *store = im->memory->store;
    engram_stored_document *d = &im->document;
    engram_tally *tally = &im->memory->tally;
    bool again = false;
    im->unchanged = false;
    engram_status st = engram_store_each_named(store, d->name, d->space, succeed, im, err);
    bool replaces = d->id != 0 && !im->unchanged;
    ++*(replaces ? &tally->n_updated : im->unchanged ? &tally->n_unchanged : &tally->n_added);
    if (st == ENGRAM_OK && replaces)
        st = engram_store_each_rival(store, d->id, im->origin.path, yield_to, im, err);
    if (st == ENGRAM_OK) st = engram_store_put_document(store, d, err);
    if (st == ENGRAM_OK) st = engram_store_put_origin(store, d->id, &im->origin, replaces, err);
    if (st == ENGRAM_OK) st = engram_store_enrol(store, d->id, &again, err);
    if (st != ENGRAM_OK || !again) return st;
    return engram_fail(err, ENGRAM_ERR_INVALID, "two documents have the id \"%s\"", d->name);
}

static engram_status put_vectors(importer *im, size_t n, engram_error *err)
{
    engram_vector_space space = engram_printer_space(&im->printer);
    engram_grid rows = read_rows(&im->vectors, n, space.dim);
    engram_buffer sealed = {0};
    engram_status st =
        rows.numbers ? engram_poll(&im->memory->observer, err) : engram_fail_nomem(err);
    for (size_t i = 0; st == ENGRAM_OK && i < n; i++) {
        st = engram_vector_encode(&space, &im->document.digest, engram_grid_row(rows, i), &sealed,
                                  err);
        if (st == ENGRAM_OK)
            st = engram_store_put_import(im->memory->store, im->document.id, im->printer.id,
                                         &sealed, err);
    }
    engram_grid_free(&rows);
    engram_buffer_free(&sealed);
    return st;
}

static engram_status put_documents(importer *im, const char *space, engram_error *err)
{
    engram_reader counts = reader_of(im, ENGRAM_PRINTS_COUNTS);
    const char *id = im->file.parts[ENGRAM_PRINTS_IDS].bytes;
    const char *title = im->file.parts[ENGRAM_PRINTS_TITLES].bytes;
    im->vectors = reader_of(im, ENGRAM_PRINTS_VECTORS);
    engram_status st = ENGRAM_OK;
    for (; st == ENGRAM_OK && counts.left > 0; id += strlen(id) + 1, title += strlen(title) + 1) {
        size_t n = engram_read_u32(&counts);
        engram_digest digest = engram_digest_chain(&im->file.space, im->vectors.next,
                                                   n * im->file.dim * sizeof(engram_half));
        im->document = (engram_stored_document){
            .name = id,
            .space = space,
            .title = title,
            .metadata = "{}",
            .digest = engram_digest_chain(&digest, title, strlen(title)),
            .modified = engram_epoch_us() / 1000000,
        };
        st = put_document(im, err);
        if (st == ENGRAM_OK) st = put_vectors(im, n, err);
    }
    return st;
}

static engram_status put_all(importer *im, const char *space, engram_error *err)
{
    engram *memory = im->memory;
    engram_status st = engram_need_store(memory, true, err);
    if (st == ENGRAM_OK) st = engram_store_begin(memory->store, ENGRAM_TO_WRITE, err);
    if (st != ENGRAM_OK) return st;
    st = put_printer(im, err);
    if (st == ENGRAM_OK) st = engram_store_start_roll(memory->store, err);
    if (st == ENGRAM_OK) st = put_documents(im, space, err);
    if (st == ENGRAM_OK)
        st =
            engram_store_drop_absentees(memory->store, im->origin.path, space, &memory->tally, err);
    if (st == ENGRAM_OK) st = engram_store_sweep(memory->store, &memory->tally.n_bytes_freed, err);
    return engram_store_end(memory->store, st, err);
}

static engram_status import(engram *memory, const engram_parcel *parcel,
                            const engram_import_options *options, engram_error *err)
{
    uint64_t device = parcel->is_local ? engram_disk_of(parcel->origin.data) : ENGRAM_UNWATCHED;
    importer im = {.memory = memory, .origin = {parcel->origin.data, device}};
    engram_status st = engram_prints_file_parse(parcel->bytes, parcel->size, &im.file, err);
    if (st == ENGRAM_OK) st = identify(&im, err);
    if (st == ENGRAM_OK) st = put_all(&im, engram_import_space(options), err);
    engram_prints_file_free(&im.file);
    return st;
}

static engram_status describe(const engram_parcel *parcel, json_t **facts, engram_error *err)
{
    engram_prints_file f;
    engram_status st = engram_prints_file_parse(parcel->bytes, parcel->size, &f, err);
    if (st == ENGRAM_OK) {
        engram_hex space = engram_digest_hex(&f.space);
        size_t n_rows = f.parts[ENGRAM_PRINTS_VECTORS].size / sizeof(engram_half) / f.dim;
        *facts = json_pack("{si sI sI ss ss ss sI}", "version", 1, "documents",
                           (json_int_t)(f.parts[ENGRAM_PRINTS_COUNTS].size / sizeof(uint32_t)),
                           "passages", (json_int_t)n_rows, "model", f.model, "identity", space.text,
                           "kind", f.kind, "dimensions", (json_int_t)f.dim);
    }
    engram_prints_file_free(&f);
    return st;
}

const engram_file_format engram_format_fingerprints = {
    .name = "fingerprints",
    .recognise = engram_safetensors_recognise,
    .describe = describe,
    .import = import,
    .export = engram_export_prints,
};
