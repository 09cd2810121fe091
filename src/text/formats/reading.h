/* One input on its way to becoming documents, and the readers of the formats.
 *
 * A reader's messages give the cause alone, and engram_source_read() puts the name before them. */
#ifndef ENGRAM_TEXT_FORMATS_READING_H
#define ENGRAM_TEXT_FORMATS_READING_H

#include "text/source.h"

typedef struct {
    const engram_source *source;
    engram_source_fn *visit;
    void *user;
    bool visit_failed; /* so the message is the visitor's, and complete */
} engram_reading;

engram_status engram_reading_visit(engram_reading *reading, const engram_source_document *document,
                                   engram_error *err);

/* Visits the input as one document, or skips it if it is blank. The text and the title, which may
 * be NULL, are UTF-8 without NUL; this normalises them in place. */
engram_status engram_reading_finish(engram_reading *reading, engram_buffer *text,
                                    engram_buffer *title, const char *metadata, engram_error *err);

/* Fails if the caller has cancelled, or if a text of this size is over the limit. */
engram_status engram_reading_check(const engram_reading *reading, uint64_t size, engram_error *err);

/* Formats that are text. They take it decoded but not yet composed, and may change it. */
engram_status engram_read_html(engram_reading *reading, engram_buffer *text, engram_error *err);
engram_status engram_read_table(engram_reading *reading, engram_buffer *text, engram_error *err);
engram_status engram_read_json(engram_reading *reading, engram_buffer *text, engram_error *err);

/* The others take a regular file, at its start. */
engram_status engram_read_pdf(engram_reading *reading, int fd, engram_error *err);
engram_status engram_read_zip(engram_reading *reading, int fd, engram_error *err);

#endif
