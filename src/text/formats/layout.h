/* How a spreadsheet was saved: with which separator, and with its header on which line. */
#ifndef ENGRAM_TEXT_FORMATS_LAYOUT_H
#define ENGRAM_TEXT_FORMATS_LAYOUT_H

#include "text/formats/csv.h"

typedef struct {
    engram_csv start;     /* a reader that has yet to read anything */
    uint64_t header_line; /* 0 if the columns have no names */
    bool has_text;        /* one of them is named "text" */
} engram_layout;

/* Judges by the first records. The layout borrows the text. */
engram_status engram_layout_find(const char *text, size_t n, engram_layout *out, engram_error *err);

#endif
