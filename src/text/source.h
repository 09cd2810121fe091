/* From a file or stream to its documents: one for plain text, one a row for JSON Lines. */
#ifndef ENGRAM_TEXT_SOURCE_H
#define ENGRAM_TEXT_SOURCE_H

#include "base/buffer.h"

#define ENGRAM_SOURCE_EMPTY "empty"

/* Every string is in the form of text/decode.h, and ends with a NUL. A row that has no id is
 * PATH#LINE in a file. In a stream its id is "", since the next stream has the same lines. */
typedef struct {
    const char *id;       /* NULL when the whole input is one document, which the caller names */
    const char *title;    /* "" if none */
    const char *metadata; /* a compact JSON object with sorted keys; "{}" if none */
    const char *text;
    size_t size;
    uint64_t line; /* of a row, from 1 */
} engram_source_document;

/* Borrows the document. A status other than ENGRAM_OK stops the reading, and is returned. */
typedef engram_status engram_source_fn(const engram_source_document *document, void *user,
                                       engram_error *err);

/* Visits the documents in what fd yields, holding one at a time. The descriptor stays open.
 *
 * `name` is the path, whose extension tells JSON Lines. NULL means a stream, which is JSON Lines if
 * its first line is a row with a text and an id.
 *
 * ENGRAM_ERR_UNSUPPORTED means that the input is not meant to be added; it comes before any visit,
 * and its message is the bare reason, such as "binary" or ENGRAM_SOURCE_EMPTY. Other errors name
 * the input, and may follow visits to the rows above the fault. */
engram_status engram_source_read(int fd, const char *name, uint64_t max_document_bytes,
                                 engram_source_fn *visit, void *user, engram_error *err);

bool engram_is_named_for_rows(const char *name);

/* Checks a caller's metadata and appends its canonical form. NULL means {}. */
engram_status engram_metadata_normalise(const char *json, engram_buffer *out, engram_error *err);

#endif
