/* A JSON object, such as a line of JSON Lines, as a document. */
#ifndef ENGRAM_TEXT_ROW_H
#define ENGRAM_TEXT_ROW_H

#include "text/json.h"
#include "text/source.h"

/* Start from {0}, and reuse it from line to line. The fields are as in engram_source_document. */
typedef struct {
    engram_buffer id; /* empty if the row has none */
    engram_buffer title, metadata, text;
} engram_row;

/* Replaces the row's contents. JSON that has no "text" is ENGRAM_ERR_UNSUPPORTED. Messages give the
 * cause, and leave the place to the caller. */
engram_status engram_row_parse(engram_row *row, const char *line, size_t n, engram_error *err);

/* The same for a parsed value, whose "metadata" may gain the other fields. */
engram_status engram_row_fill(engram_row *row, json_t *object, engram_error *err);

/* Appends the id that an object's row would have, if any. */
engram_status engram_row_put_id(const json_t *object, engram_buffer *out, engram_error *err);

/* Borrows from the row. */
engram_source_document engram_row_document(const engram_row *row, uint64_t line);

void engram_row_free(engram_row *row);

/* Whether the line is a JSON object with a text and an id. */
engram_status engram_row_detect(const char *line, size_t n, bool *is_row, engram_error *err);

#endif
