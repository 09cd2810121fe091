/* A document as the passages that are stored. */
#ifndef ENGRAM_MEMORY_CUT_H
#define ENGRAM_MEMORY_CUT_H

#include "store/documents.h"
#include "text/source.h"

/* Visits the passages that a document would be stored as. They lack what only the store gives. */
engram_status engram_cut_passages(const engram_source_document *document,
                                  engram_stored_passage_fn *visit, void *user, engram_error *err);

/* Stores them, for the document with this id, and counts them in `tally`, which may be NULL. */
engram_status engram_put_passages(engram *memory, int64_t id,
                                  const engram_source_document *document, engram_tally *tally,
                                  engram_error *err);

#endif
