/* Tables with merged cells. Each place that one covers gets an empty cell, so that the values
 * beside it stay in their columns. */
#ifndef ENGRAM_TEXT_FORMATS_GRID_H
#define ENGRAM_TEXT_FORMATS_GRID_H

#include "text/formats/prose.h"

/* Merges are followed this far. Tables that are nested deeper share the last one's state. */
enum { ENGRAM_GRID_COLUMNS = 64, ENGRAM_GRID_NESTING = 8 };

typedef struct {
    size_t row, column, n_columns;         /* of the cell in hand */
    size_t free_from[ENGRAM_GRID_COLUMNS]; /* the first row that no cell above covers */
} engram_grid_table;

/* Start from {0}. */
typedef struct {
    engram_grid_table tables[ENGRAM_GRID_NESTING];
    size_t depth, n_added;
} engram_grid;

void engram_grid_start_table(engram_grid *grid);
void engram_grid_end_table(engram_grid *grid);

/* No cell reaches from one group of rows into the next. */
void engram_grid_start_group(engram_grid *grid);

void engram_grid_start_cell(engram_grid *grid, engram_prose *prose);
void engram_grid_end_cell(engram_grid *grid, engram_prose *prose);
void engram_grid_end_row(engram_grid *grid, engram_prose *prose);

/* Gives the cell in hand its size, as attributes spell it. What is no count is 1. */
void engram_grid_stretch(engram_grid *grid, const char *n_columns, const char *n_rows);

#endif
