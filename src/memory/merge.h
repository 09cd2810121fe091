/* Putting someone else's documents among the user's, in one transaction.
 *
 * A document that the store already has only gains an origin. One is replaced only if it came from
 * this origin alone; any other keeps its id, and the newcomer gets another. None is removed. */
#ifndef ENGRAM_MEMORY_MERGE_H
#define ENGRAM_MEMORY_MERGE_H

#include "memory/formats.h"
#include "memory/ingest.h"
#include "store/printers.h"

typedef struct {
    engram *memory;
    engram_origin origin;
    const char *space;
    bool anywhere; /* no space was asked for, so a copy in any will do */
    bool begun;
    uint64_t n_renamed;
} engram_merge;

/* Opens or makes the store. Borrows all that it is given. End the merge, even on failure. */
engram_status engram_merge_begin(engram_merge *m, engram *memory, const engram_parcel *parcel,
                                 const engram_import_options *options, engram_error *err);

/* The document need not be in its stored form, but has an id. *id, if asked for, is the store's. */
engram_status engram_merge_text(engram_merge *m, const engram_source_document *document,
                                int64_t *id, engram_error *err);

/* For a document with one fingerprint and no text. It adds the printer, and sets its id. */
engram_status engram_merge_print(engram_merge *m, const engram_source_document *document,
                                 engram_printer *printer, const float *fingerprint,
                                 engram_error *err);

/* Keeps everything if `outcome` is ENGRAM_OK, and otherwise nothing. Returns the first failure. */
engram_status engram_merge_end(engram_merge *m, engram_status outcome, engram_error *err);

/* A foreign document, in the form that is stored. Start from {0}. */
typedef struct {
    engram_source_document document;
    engram_buffer title, metadata, text;
} engram_clean;

/* Replaces the contents of `out`, which borrows the id. */
engram_status engram_clean_document(const engram_source_document *raw, uint64_t max_bytes,
                                    engram_clean *out, engram_error *err);
void engram_clean_free(engram_clean *clean);

#endif
