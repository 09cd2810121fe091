#include "memory/kindred.h"

#include "memory/lookup.h"

#include <stdlib.h>

typedef struct {
    engram_collection *collection;
    int64_t document;              /* 0 if it has text */
    const engram_printer *printer; /* NULL unless it is foreign */
} family;

static engram_status note_document(const engram_stored_document *document, void *user,
                                   engram_error *err)
{
    (void)err;
    if (document->n_passages == 0) ((family *)user)->document = document->id;
    return ENGRAM_OK;
}

static engram_status note_printer(const engram_stored_print *print, void *user, engram_error *err)
{
    (void)err;
    family *f = user;
    const engram_buffer *list = &f->collection->all.printers;
    const engram_printer *printers = list->data;
    engram_print_kind kind;
    for (size_t i = 0; i < engram_n_printers(list); i++)
        if (printers[i].id == print->printer &&
            engram_print_kind_parse(printers[i].kind, &kind, NULL) != ENGRAM_OK)
            f->printer = &printers[i];
    return ENGRAM_OK;
}

static engram_status add_print(const engram_stored_print *print, void *user, engram_error *err)
{
    const family *f = user;
    engram_collection *c = f->collection;
    if (print->printer != f->printer->id || print->document == c->passed_over) return ENGRAM_OK;
    engram_vector_space space = engram_printer_space(f->printer);
    engram_status st =
        engram_vector_decode(&space, &print->digest, print->vector, print->size, c->vector, err);
    return st == ENGRAM_OK ? engram_album_add(&c->album, print->document, c->vector, false, err)
                           : st;
}

static engram_status collect(family *f, const char *space, engram_error *err)
{
    engram_collection *c = f->collection;
    engram_store *store = c->memory->store;
    engram_print_scope own = {"", NULL, f->document}, others = {"", space};
    engram_status st = engram_store_get_printers(store, &c->all.printers, err);
    if (st == ENGRAM_OK) st = engram_store_each_print(store, &own, note_printer, f, err);
    if (st != ENGRAM_OK || !f->printer) {
        engram_buffer_free(&c->all.printers);
        return st;
    }
    c->album.dim = f->printer->dim;
    c->vector = calloc(c->album.dim, sizeof *c->vector);
    st = c->vector ? engram_store_each_print(store, &own, add_print, f, err)
                   : engram_fail_nomem(err);
    c->passed_over = f->document;
    return st == ENGRAM_OK ? engram_store_each_print(store, &others, add_print, f, err) : st;
}

engram_status engram_collect_kindred(engram_collection *c, engram *memory, const char *id,
                                     const engram_similar_options *options, engram_error *err)
{
    family f = {c};
    c->memory = memory;
    engram_status st = engram_need_store(memory, false, err);
    if (st == ENGRAM_OK) st = engram_store_begin(memory->store, ENGRAM_TO_READ, err);
    if (st != ENGRAM_OK) return st;
    const char *space = options->from ? options->from : options->space;
    if (engram_look_up(memory, id, space, false, note_document, &f, NULL) == ENGRAM_ERR_NOT_FOUND &&
        !options->from)
        engram_look_up(memory, id, NULL, false, note_document, &f, NULL);
    return engram_store_end(memory->store, f.document ? collect(&f, options->space, err) : st, err);
}
