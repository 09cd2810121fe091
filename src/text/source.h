/* From a file or stream, in any format, to its documents. docs/documents.md gives the rules. */
#ifndef ENGRAM_TEXT_SOURCE_H
#define ENGRAM_TEXT_SOURCE_H

#include "base/buffer.h"
#include "base/digest.h"
#include "base/observer.h"
#include "text/sniff.h"

#define ENGRAM_SOURCE_EMPTY "empty"

/* Every string is in the form of text/decode.h, and ends with a NUL. A row of JSON Lines that
 * has no id is PATH#LINE in a file. In a stream its id is "", since the next has the same lines. */
typedef struct {
    const char *id;       /* NULL when the whole input is one document, which the caller names */
    const char *title;    /* "" if none */
    const char *metadata; /* a compact JSON object with sorted keys; "{}" if none */
    const char *text;
    size_t size;
    uint64_t line; /* of a row, from 1 */
} engram_source_document;

/* Of its text, title and metadata. It is part of the store's format. */
engram_digest engram_digest_of_document(const engram_source_document *document);

/* Borrows the document. A status other than ENGRAM_OK stops the reading, and is returned. */
typedef engram_status engram_source_fn(const engram_source_document *document, void *user,
                                       engram_error *err);

typedef struct {
    int fd;           /* it stays open */
    const char *name; /* a path or a stream's id, whose extension tells the format; may be NULL */
    uint64_t max_document_bytes;
    const engram_observer *observer;
    bool is_stream;
    bool skips_secrets;
    const engram_encoding *encoding; /* of text that is not Unicode; NULL to detect it */
    bool insists;                    /* that is also the encoding of what could pass for UTF-8 */
} engram_source;

/* What messages call it. */
static inline const char *engram_source_label(const engram_source *source)
{
    return source->name ? source->name : "standard input";
}

/* Visits the source's documents, one at a time.
 *
 * ENGRAM_ERR_UNSUPPORTED means that the input is not meant to be added; it comes before any visit,
 * and its message is the bare reason, such as "binary" or ENGRAM_SOURCE_EMPTY. Other errors name
 * the input, and may follow visits to the rows above the fault. */
engram_status engram_source_read(const engram_source *source, engram_source_fn *visit, void *user,
                                 engram_error *err);

/* Whether input with this name may give documents that are named NAME#ID. */
bool engram_is_table_name(const char *name);

/* Checks a caller's metadata and appends its canonical form. NULL means {}. */
engram_status engram_metadata_normalise(const char *json, engram_buffer *out, engram_error *err);

#endif
