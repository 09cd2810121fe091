/* Charts as inline SVG. Their labels are Engram's own words, and are not escaped. */
#ifndef ENGRAM_EVAL_CHART_H
#define ENGRAM_EVAL_CHART_H

#include "base/buffer.h"

/* The rules that a page with charts needs. */
extern const char engram_chart_style[];

typedef struct {
    const char *group, *label; /* a group is named at the first of its rows */
    size_t colour;
    double value;
    double low, high; /* in a chart of ranges; NaN if unknown */
    char note[64];
} engram_chart_row;

/* The axis runs from 0 to at least `most`. */
void engram_chart_bars(engram_buffer *out, const char *title, const engram_chart_row *rows,
                       size_t n, double most);

/* Each value is a dot on the line of its range, and the axis takes in 0. */
void engram_chart_ranges(engram_buffer *out, const char *title, const engram_chart_row *rows,
                         size_t n);

typedef struct {
    const char *label;
    const double *shares; /* from 0 to 1, at x = 1, 2, ... */
} engram_chart_line;

void engram_chart_lines(engram_buffer *out, const char *title, const engram_chart_line *lines,
                        size_t n, size_t n_points);

#endif
