#include "text/formats/grid.h"

#include "base/number.h"

#include <stdlib.h>

enum {
    MAX_ROWS = 65534,   /* as in HTML */
    MAX_ADDED = 1 << 20 /* cells, lest a small file give a vast text */
};

static engram_grid_table *innermost(engram_grid *grid)
{
    return &grid->tables[engram_min(grid->depth, ENGRAM_GRID_NESTING - 1)];
}

void engram_grid_start_table(engram_grid *grid)
{
    grid->depth++;
    engram_grid_start_group(grid);
}

void engram_grid_end_table(engram_grid *grid)
{
    grid->depth -= grid->depth > 0;
}

void engram_grid_start_group(engram_grid *grid)
{
    *innermost(grid) = (engram_grid_table){0};
}

static void add_cell(engram_grid *grid, engram_prose *prose)
{
    innermost(grid)->column++;
    if (grid->n_added++ >= MAX_ADDED) return;
    engram_prose_start_cell(prose);
    engram_prose_end_cell(prose);
}

void engram_grid_start_cell(engram_grid *grid, engram_prose *prose)
{
    engram_grid_table *t = innermost(grid);
    while (t->column < ENGRAM_GRID_COLUMNS && t->free_from[t->column] > t->row)
        add_cell(grid, prose);
    t->n_columns = 1;
    engram_prose_start_cell(prose);
}

static size_t count_in(const char *text, size_t most)
{
    long n = strtol(text, NULL, 10);
    return n < 1 ? 1 : engram_min((size_t)n, most);
}

void engram_grid_stretch(engram_grid *grid, const char *n_columns, const char *n_rows)
{
    engram_grid_table *t = innermost(grid);
    t->n_columns = count_in(n_columns, ENGRAM_GRID_COLUMNS);
    size_t end = engram_min(t->column + t->n_columns, ENGRAM_GRID_COLUMNS);
    for (size_t i = t->column; i < end; i++) t->free_from[i] = t->row + count_in(n_rows, MAX_ROWS);
}

void engram_grid_end_cell(engram_grid *grid, engram_prose *prose)
{
    engram_grid_table *t = innermost(grid);
    engram_prose_end_cell(prose);
    for (t->column++; t->n_columns > 1; t->n_columns--) add_cell(grid, prose);
}

void engram_grid_end_row(engram_grid *grid, engram_prose *prose)
{
    engram_grid_table *t = innermost(grid);
    t->row++;
    t->column = 0;
    engram_prose_end_row(prose);
}
