/* One line of JSON Lines, as a document. */
#ifndef ENGRAM_TEXT_ROW_H
#define ENGRAM_TEXT_ROW_H

#include "base/buffer.h"

/* Start from {0}, and reuse it from line to line. The fields are as in engram_source_document. */
typedef struct {
    engram_buffer id; /* empty if the row has none */
    engram_buffer title, metadata, text;
} engram_row;

/* Replaces the row's contents. JSON that has no "text" is ENGRAM_ERR_UNSUPPORTED. Messages give the
 * cause, and leave the place to the caller. */
engram_status engram_row_parse(engram_row *row, const char *line, size_t n, engram_error *err);

void engram_row_free(engram_row *row);

/* Whether the line is a JSON object with a text and an id. */
engram_status engram_row_detect(const char *line, size_t n, bool *is_row, engram_error *err);

#endif
