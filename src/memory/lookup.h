/* From what a user calls a document to the documents meant. */
#ifndef ENGRAM_MEMORY_LOOKUP_H
#define ENGRAM_MEMORY_LOOKUP_H

#include "memory/handle.h"
#include "store/documents.h"

/* Visits the document with this id, or else the one at this path; or if `or_under`, all that came
 * from the path or from under it. Finding none, or some in more than one space, is an error that
 * comes before any visit; but unless `or_under`, an import gives way to a namesake with text. Call
 * it inside a transaction. */
engram_status engram_look_up(engram *memory, const char *name, const char *space, bool or_under,
                             engram_stored_document_fn *visit, void *user, engram_error *err);

/* Appends a document's text, and sets *last_line, if asked for, to its last that is not blank. */
engram_status engram_document_text(engram_store *store, int64_t document, engram_buffer *text,
                                   uint64_t *last_line, engram_error *err);

#endif
