/* The stored text: documents, and the passages that make them up. */
#ifndef ENGRAM_STORE_DOCUMENTS_H
#define ENGRAM_STORE_DOCUMENTS_H

#include "store/store.h"

typedef struct {
    int64_t id; /* the store's own; never 0, and never used again */
    const char *name, *space, *title, *metadata;
    engram_digest digest;
    uint64_t n_bytes, n_passages; /* both 0 if only its fingerprints were imported */
    int64_t modified;
} engram_stored_document;

typedef struct {
    int64_t id, document;
    uint64_t ordinal, first_line, last_line;
    engram_digest digest; /* of what a model reads of it */
    const char *name, *space, *title, *metadata;
    const char *text;
    size_t size;
} engram_stored_passage;

/* Visitors borrow what they are given, and may use the store, but not to make the same call again
 * or to change what is being visited. A status other than ENGRAM_OK stops the visit. */
typedef engram_status engram_stored_document_fn(const engram_stored_document *document, void *user,
                                                engram_error *err);
typedef engram_status engram_stored_passage_fn(const engram_stored_passage *passage, void *user,
                                               engram_error *err);

/* ---- Writing ---- */

/* Stores a document with no passages yet, and sets its id. If it has an id, it replaces that one.
 */
engram_status engram_store_put_document(engram_store *store, engram_stored_document *document,
                                        engram_error *err);

/* Changes nothing else of a document but its digest. */
engram_status engram_store_set_metadata(engram_store *store, int64_t document, const char *metadata,
                                        const engram_digest *digest, engram_error *err);

/* Needs the passage's document and title, but not its id, name, space or metadata. */
engram_status engram_store_put_passage(engram_store *store, const engram_stored_passage *passage,
                                       engram_error *err);

/* Removes documents, whose ids are int64_t, with their prefixes, and adds that to the tally. What
 * models made of their passages waits for engram_store_sweep(). */
engram_status engram_store_remove_documents(engram_store *store, const engram_buffer *ids,
                                            engram_tally *tally, engram_error *err);

/* ---- Reading. A NULL space means all. ---- */

engram_status engram_store_each_document(engram_store *store, const char *space,
                                         engram_stored_document_fn *visit, void *user,
                                         engram_error *err);

engram_status engram_store_each_named(engram_store *store, const char *name, const char *space,
                                      engram_stored_document_fn *visit, void *user,
                                      engram_error *err);

/* Those with this name, or with it and then "#" and more, as a table's rows have. */
engram_status engram_store_each_row(engram_store *store, const char *name, const char *space,
                                    engram_stored_document_fn *visit, void *user,
                                    engram_error *err);

/* Those that came from this file, or from any under this folder. An import goes by the path in
 * its id, and not by where it was imported from. */
engram_status engram_store_each_under(engram_store *store, const char *path, const char *space,
                                      engram_stored_document_fn *visit, void *user,
                                      engram_error *err);

/* The document with this id, if there is one. */
engram_status engram_store_get_document(engram_store *store, int64_t id,
                                        engram_stored_document_fn *visit, void *user,
                                        engram_error *err);

/* A document's passages, in order. */
engram_status engram_store_each_passage(engram_store *store, int64_t document,
                                        engram_stored_passage_fn *visit, void *user,
                                        engram_error *err);

/* The passage with this id, if there is one. */
engram_status engram_store_get_passage(engram_store *store, int64_t id,
                                       engram_stored_passage_fn *visit, void *user,
                                       engram_error *err);

/* The space's first passage past the id `after` that a reader has not read, if there is one. */
engram_status engram_store_next_unread(engram_store *store, int64_t reader, const char *space,
                                       int64_t after, engram_stored_passage_fn *visit, void *user,
                                       engram_error *err);

#endif
