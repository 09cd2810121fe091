/* The format "fingerprints", on its way out. */
#include "exchange/halves.h"
#include "exchange/prints_file.h"
#include "memory/format_prints.h"
#include "memory/outgoing.h"
#include "memory/printing.h"
#include "sketch/anchors.h"
#include "store/documents.h"

#include <stdlib.h>

typedef struct {
    engram *memory;
    const char *space;
    engram_printer printer;
    engram_buffer parts[ENGRAM_PRINTS_N_PARTS];
    const char *name; /* of the document in hand */
    engram_grid vector;
} packer;

static engram_status pack_print(const engram_stored_print *print, void *user, engram_error *err)
{
    packer *p = user;
    engram_vector_space space = engram_printer_space(&p->printer);
    if (print->printer != p->printer.id)
        return engram_fail(err, ENGRAM_ERR_NOT_FOUND,
                           "%s lacks %s fingerprints from %s: run `engram read`", p->name,
                           p->printer.kind, p->printer.model);
    engram_status st = engram_vector_decode(&space, &print->digest, print->vector, print->size,
                                            p->vector.numbers, err);
    if (st == ENGRAM_OK)
        engram_halves_put(&p->parts[ENGRAM_PRINTS_VECTORS], p->vector.numbers, space.dim);
    else
        engram_error_prefix(err, "%s", p->name);
    return st;
}

static engram_status count_if_text(const engram_stored_document *document, void *n,
                                   engram_error *err)
{
    if (document->n_passages == 0 || ++*(size_t *)n == 1) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_INVALID, "%s is in several spaces: export one at a time",
                       document->name);
}

static engram_status pack_document(const engram_stored_document *document, void *user,
                                   engram_error *err)
{
    packer *p = user;
    engram_store *store = p->memory->store;
    if (document->n_passages == 0) return ENGRAM_OK; /* another's, and not ours to pass on */
    p->name = document->name;
    p->memory->tally.n_exported++;
    engram_buffer_put_u32(&p->parts[ENGRAM_PRINTS_COUNTS], (uint32_t)document->n_passages);
    engram_buffer_put(&p->parts[ENGRAM_PRINTS_IDS], document->name, strlen(document->name) + 1);
    engram_buffer_put(&p->parts[ENGRAM_PRINTS_TITLES], document->title,
                      strlen(document->title) + 1);

    engram_print_scope scope = {p->printer.kind, NULL, document->id};
    engram_status st = engram_poll(&p->memory->observer, err);
    if (st == ENGRAM_OK)
        st = engram_store_each_named(store, p->name, p->space, count_if_text, &(size_t){0}, err);
    return st == ENGRAM_OK ? engram_store_each_print(store, &scope, pack_print, p, err) : st;
}

static engram_status pack(packer *p, engram_error *err)
{
    engram_store *store = p->memory->store;
    p->vector = engram_grid_new(1, p->printer.dim);
    engram_status st =
        p->vector.numbers ? engram_store_begin(store, ENGRAM_TO_READ, err) : engram_fail_nomem(err);
    if (st == ENGRAM_OK)
        st = engram_store_end(
            store, engram_outgoing_each(p->memory, p->space, pack_document, p, err), err);
    if (st == ENGRAM_OK && p->memory->tally.n_exported == 0)
        st = engram_fail(err, ENGRAM_ERR_NOT_FOUND, "%s has nothing to export",
                         p->space ? "that space" : "the store");

    engram_grid anchors = {0};
    if (st == ENGRAM_OK) st = engram_printer_anchors(p->memory, &p->printer, &anchors, err);
    engram_halves_put(&p->parts[ENGRAM_PRINTS_ANCHORS], anchors.numbers,
                      anchors.n_rows * anchors.width);
    engram_grid_free(&anchors);
    engram_grid_free(&p->vector);
    return st;
}

static engram_status write_file(packer *p, engram_draft *out, engram_error *err)
{
    char model[256];
    engram_copy_fitting(model, sizeof model, engram_public_name(p->printer.model));
    engram_prints_file file = {model, p->printer.kind, p->printer.space,
                               engram_anchor_texts_digest(), p->printer.dim};
    for (size_t i = 0; i < ENGRAM_PRINTS_N_PARTS; i++) {
        if (p->parts[i].failed) return engram_fail_nomem(err);
        file.parts[i].bytes = p->parts[i].data;
        file.parts[i].size = p->parts[i].size;
    }
    engram_buffer bytes = {0};
    engram_status st = engram_prints_file_write(&file, &bytes, err);
    if (st == ENGRAM_OK) st = engram_draft_put(out, bytes.data, bytes.size, err);
    engram_buffer_free(&bytes);
    return st;
}

engram_status engram_export_prints(engram *memory, const engram_export_options *options,
                                   engram_draft *out, engram_error *err)
{
    packer p = {.memory = memory, .space = options->space};
    engram_printers all;
    engram_status st = engram_find_printers(memory, false, &all, err);
    if (st == ENGRAM_OK) p.printer = *all.target;
    if (st == ENGRAM_OK) st = pack(&p, err);
    if (st == ENGRAM_OK) st = write_file(&p, out, err);
    for (size_t i = 0; i < ENGRAM_PRINTS_N_PARTS; i++) engram_buffer_free(&p.parts[i]);
    engram_buffer_free(&all.printers);
    return st;
}
