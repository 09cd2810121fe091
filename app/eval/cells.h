/* One line of a table, cut into its cells. */
#ifndef ENGRAM_EVAL_CELLS_H
#define ENGRAM_EVAL_CELLS_H

#include "base/buffer.h"

enum { ENGRAM_MAX_CELLS = 16 };

/* Start from {0}, reuse it from line to line, and free `text`. */
typedef struct {
    engram_buffer text;
    const char *cells[ENGRAM_MAX_CELLS]; /* the first of them, pointing into the text */
    size_t n;                            /* all of them, less empty ones at the end */
} engram_cells;

/* The separator ' ' stands for any run of spaces and tabs. A cell loses the spaces around it, and
 * its quotes if it is quoted as in CSV. */
engram_status engram_cells_split(engram_cells *row, const char *line, char separator,
                                 engram_error *err);

#endif
