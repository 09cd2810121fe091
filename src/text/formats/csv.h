/* The records of CSV and TSV, as in RFC 4180. Every text can be read: a quote that is not closed
 * at the end of a cell is an ordinary character. */
#ifndef ENGRAM_TEXT_FORMATS_CSV_H
#define ENGRAM_TEXT_FORMATS_CSV_H

#include "base/buffer.h"

#include <string.h>

/* Start with the first three fields, and release `cells`. The text has LF line ends and no NUL. */
typedef struct {
    const char *next, *end;
    char separator; /* or NUL, for one column */

    engram_buffer cells; /* of the record in hand, each trimmed and with its NUL */
    size_t n_cells;
    size_t n_filled;  /* those that are not empty */
    size_t width;     /* up to the last of those */
    bool follows_gap; /* a record of empty cells came before */
    uint64_t line, n_lines;
} engram_csv;

/* Reads the next record that has a filled cell. False at the end, or if cells.failed. */
bool engram_csv_next(engram_csv *csv);

static inline const char *engram_csv_after(const char *cell)
{
    return cell + strlen(cell) + 1;
}

#endif
