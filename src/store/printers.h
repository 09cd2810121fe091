/* Printers: the models whose fingerprints a store holds, each with one kind. They have read here,
 * or their fingerprints were imported, as documents that have no passages. */
#ifndef ENGRAM_STORE_PRINTERS_H
#define ENGRAM_STORE_PRINTERS_H

#include "store/store.h"

typedef struct {
    int64_t id;
    int64_t reader;      /* 0 if it was imported */
    engram_digest space; /* of its vectors */
    size_t dim;
    char kind[64], model[4096];
} engram_printer;

static inline size_t engram_n_printers(const engram_buffer *printers)
{
    return printers->size / sizeof(engram_printer);
}

/* Adds a printer, or makes it the latest, and sets its id. Only an imported one has `anchors`,
 * and it keeps those that it had if they are NULL. */
engram_status engram_store_put_printer(engram_store *store, engram_printer *printer,
                                       const engram_buffer *anchors, engram_error *err);

/* Appends those that have fingerprints here: readers before imports, and the latest first. */
engram_status engram_store_get_printers(engram_store *store, engram_buffer *printers,
                                        engram_error *err);

/* Appends the anchors that came with an import. */
engram_status engram_store_get_anchors(engram_store *store, int64_t printer, engram_buffer *anchors,
                                       engram_error *err);

/* Gives an imported document one more fingerprint, sealed under the document's digest. */
engram_status engram_store_put_import(engram_store *store, int64_t document, int64_t printer,
                                      const engram_buffer *vector, engram_error *err);
engram_status engram_store_drop_imports(engram_store *store, int64_t document, engram_error *err);

typedef struct {
    int64_t document;
    int64_t printer;      /* 0 for a passage that has no fingerprint */
    engram_digest digest; /* that the vector is sealed under */
    const void *vector;
    size_t size;
} engram_stored_print;

typedef engram_status engram_stored_print_fn(const engram_stored_print *print, void *user,
                                             engram_error *err);

typedef struct {
    const char *kind;
    const char *space; /* NULL for all */
    int64_t document;  /* if not 0, only this one, in any space */
} engram_print_scope;

/* Visits passages, each with its latest printer's fingerprint of that kind, and then imports of any
 * kind. A document's come together and in order, and the oldest document first. */
engram_status engram_store_each_print(engram_store *store, const engram_print_scope *scope,
                                      engram_stored_print_fn *visit, void *user, engram_error *err);

/* A passage, with what two readers have made of it. */
typedef struct {
    engram_digest digest;
    const char *title, *text;
    size_t size;
    struct {
        const void *bytes;
        size_t size; /* 0 if that reader has made nothing */
    } first, second;
} engram_stored_pair;

typedef engram_status engram_stored_pair_fn(const engram_stored_pair *pair, void *user,
                                            engram_error *err);

/* Visits up to `limit` different passages that the first reader has read. They are those of the
 * least digests: a fair sample, which changes little as the store does. */
engram_status engram_store_each_pair(engram_store *store, int64_t first, int64_t second,
                                     size_t limit, engram_stored_pair_fn *visit, void *user,
                                     engram_error *err);

#endif
