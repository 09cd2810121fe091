/* What the files of the format "bundle" share. */
#ifndef ENGRAM_MEMORY_FORMAT_BUNDLE_H
#define ENGRAM_MEMORY_FORMAT_BUNDLE_H

#include "exchange/bundle.h"
#include "memory/merge.h"

/* Borrows a document in its stored form. `space` is "" unless the bundle keeps spaces apart. */
typedef engram_status engram_row_fn(const engram_source_document *document, const char *space,
                                    void *user, engram_error *err);

/* Visits a bundle's documents, of which each may have `max_bytes` of text. */
engram_status engram_bundle_each_row(const engram_bundle_reader *file, uint64_t max_bytes,
                                     engram_row_fn *visit, void *user, engram_error *err);

engram_status engram_export_bundle(engram *memory, const engram_export_options *options,
                                   engram_draft *out, engram_error *err);

#endif
