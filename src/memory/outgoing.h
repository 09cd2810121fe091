/* What the formats share as they write: the documents that go, and the model's name. */
#ifndef ENGRAM_MEMORY_OUTGOING_H
#define ENGRAM_MEMORY_OUTGOING_H

#include "memory/handle.h"
#include "store/documents.h"

typedef struct {
    int64_t id;
    engram_buffer name, title, metadata, text;
} engram_outgoing;

/* Copies out options->document, which must have text, and counts it as exported. Free *out, even on
 * failure. */
engram_status engram_outgoing_get(engram *memory, const engram_export_options *options,
                                  engram_outgoing *out, engram_error *err);
void engram_outgoing_free(engram_outgoing *document);

/* Visits the documents of a space. If that is NULL, visits all but conversations' messages, which
 * nobody should pass on unawares, and notes that they stay. Call it inside a transaction. */
engram_status engram_outgoing_each(engram *memory, const char *space,
                                   engram_stored_document_fn *visit, void *user, engram_error *err);

/* Copies as much of a text as fits in `size` bytes with its NUL, as well-formed UTF-8. Returns
 * whether that was all. */
bool engram_copy_fitting(char *out, size_t size, const char *text);

/* A model's name without its file's folder, which is nobody else's business. */
static inline const char *engram_public_name(const char *model)
{
    return *model == '/' ? strrchr(model, '/') + 1 : model;
}

#endif
