#include "eval/chart.h"

#include <math.h>
#include <string.h>

enum { WIDTH = 720, LEFT = 180, RIGHT = 510, ROW = 22, GAP = 12, FOOT = 26, N_COLOURS = 6 };
enum { PLOT_LEFT = 50, PLOT_RIGHT = 560, PLOT_HEIGHT = 220 };

/* The colours stay apart for the colour-blind, and show on both white and black. */
const char engram_chart_style[] =
    "svg{display:block;width:100%;height:auto;font-size:13px;fill:currentColor}\n"
    ".grid{stroke:#888;stroke-opacity:.3}.zero{stroke:#888}.group{font-weight:600}\n"
    ".line{fill:none;stroke:currentColor;stroke-width:2}\n"
    ".c0{color:#8a8f98}.c1{color:#d98200}.c2{color:#2f86d6}\n"
    ".c3{color:#009e73}.c4{color:#cc79a7}.c5{color:#d5502e}\n";

typedef struct {
    double least, step; /* of the ticks */
    int n_steps;
    double from, to; /* in the picture */
} axis;

/* About five steps of 1, 2 or 5 times a power of ten. */
static axis axis_of(double least, double most, double from, double to)
{
    double rough = fmax(most - least, 1e-3) / 5, step = pow(10, floor(log10(rough)));
    static const double factors[] = {2, 2.5, 2};
    for (size_t i = 0; i < ENGRAM_COUNT(factors) && step < rough * 0.999; i++) step *= factors[i];
    double first = floor(least / step + 1e-6), last = ceil(most / step - 1e-6);
    return (axis){first * step, step, (int)fmax(last - first, 1), from, to};
}

static double place(const axis *a, double value)
{
    return a->from + (value - a->least) / (a->step * a->n_steps) * (a->to - a->from);
}

/* Adding 0 turns -0 into 0. */
static double tick(const axis *a, int i)
{
    return (round(a->least / a->step) + i) * a->step + 0.0;
}

static void put_start(engram_buffer *out, const char *title, double height)
{
    engram_buffer_printf(out, "<svg viewBox=\"0 0 %d %.0f\" role=\"img\" aria-label=\"%s\">\n",
                         WIDTH, height, title);
}

static void put_line(engram_buffer *out, const char *class, double x1, double y1, double x2,
                     double y2)
{
    engram_buffer_printf(out, "<path class=\"%s\" d=\"M%.1f %.1fL%.1f %.1f\"/>", class, x1, y1, x2,
                         y2);
}

static void put_text(engram_buffer *out, const char *class, double x, double y, const char *text)
{
    engram_buffer_printf(out, "<text class=\"%s\" x=\"%.1f\" y=\"%.1f\">%s</text>", class, x, y + 4,
                         text);
}

static void put_number(engram_buffer *out, const char *anchor, double x, double y, double number)
{
    engram_buffer_printf(out, "<text text-anchor=\"%s\" x=\"%.1f\" y=\"%.1f\">%g</text>\n", anchor,
                         x, y + 4, number);
}

static void put_dot(engram_buffer *out, double x, double y)
{
    engram_buffer_printf(out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3.5\"/>", x, y);
}

static void put_colour(engram_buffer *out, size_t colour)
{
    engram_buffer_printf(out, "<g class=\"c%zu\" fill=\"currentColor\">", colour % N_COLOURS);
}

static bool starts_group(const engram_chart_row *rows, size_t i)
{
    return i == 0 || strcmp(rows[i].group, rows[i - 1].group) != 0;
}

static void put_mark(engram_buffer *out, const engram_chart_row *row, const axis *a, double y,
                     bool ranges)
{
    put_colour(out, row->colour);
    if (ranges && !isnan(row->low))
        put_line(out, "line", place(a, row->low), y, place(a, row->high), y);
    if (ranges)
        put_dot(out, place(a, row->value), y);
    else
        engram_buffer_printf(out, "<rect x=\"%d\" y=\"%.1f\" width=\"%.1f\" height=\"14\"/>", LEFT,
                             y - 7, place(a, row->value) - LEFT);
    engram_buffer_puts(out, "</g>\n");
}

static void put_rows(engram_buffer *out, const char *title, const engram_chart_row *rows, size_t n,
                     double most, bool ranges)
{
    double least = 0, height = 0, y = -ROW / 2.0;
    for (size_t i = 0; i < n; i++) {
        least = fmin(least, fmin(rows[i].value, rows[i].low));
        most = fmax(most, fmax(rows[i].value, rows[i].high));
        height += ROW + (starts_group(rows, i) ? GAP : 0);
    }
    axis a = axis_of(least, most, LEFT, RIGHT);
    put_start(out, title, height + FOOT);
    for (int i = 0; i <= a.n_steps; i++) {
        double x = place(&a, tick(&a, i));
        put_line(out, tick(&a, i) == 0 ? "zero" : "grid", x, GAP / 2.0, x, height + 4);
        put_number(out, "middle", x, height + 16, tick(&a, i));
    }
    for (size_t i = 0; i < n; i++) {
        y += ROW + (starts_group(rows, i) ? GAP : 0);
        if (starts_group(rows, i)) put_text(out, "group", 0, y, rows[i].group);
        put_text(out, "label", LEFT / 2.0, y, rows[i].label);
        put_text(out, "note", RIGHT + GAP, y, rows[i].note);
        put_mark(out, &rows[i], &a, y, ranges);
    }
    engram_buffer_puts(out, "</svg>\n");
}

void engram_chart_bars(engram_buffer *out, const char *title, const engram_chart_row *rows,
                       size_t n, double most)
{
    put_rows(out, title, rows, n, most, false);
}

void engram_chart_ranges(engram_buffer *out, const char *title, const engram_chart_row *rows,
                         size_t n)
{
    put_rows(out, title, rows, n, 0, true);
}

static void put_curve(engram_buffer *out, const double *shares, const axis *x, const axis *y)
{
    engram_buffer_puts(out, "<polyline class=\"line\" points=\"");
    for (int i = 0; i <= x->n_steps; i++)
        engram_buffer_printf(out, "%.1f,%.1f ", place(x, tick(x, i)), place(y, shares[i]));
    engram_buffer_puts(out, "\"/>");
    for (int i = 0; i <= x->n_steps; i++) put_dot(out, place(x, tick(x, i)), place(y, shares[i]));
}

void engram_chart_lines(engram_buffer *out, const char *title, const engram_chart_line *lines,
                        size_t n, size_t n_points)
{
    double least = 0.95, bottom = GAP + PLOT_HEIGHT;
    for (size_t i = 0; i < n * n_points; i++)
        least = fmin(least, lines[i / n_points].shares[i % n_points]);
    axis x = {1, 1, (int)n_points - 1, PLOT_LEFT, PLOT_RIGHT}, y = axis_of(least, 1, bottom, GAP);
    put_start(out, title, bottom + FOOT);
    for (int i = 0; i <= y.n_steps; i++) {
        double level = place(&y, tick(&y, i));
        put_line(out, "grid", PLOT_LEFT, level, PLOT_RIGHT, level);
        put_number(out, "end", PLOT_LEFT - GAP, level, tick(&y, i));
    }
    for (int i = 0; i <= x.n_steps; i++)
        put_number(out, "middle", place(&x, tick(&x, i)), bottom + 16, tick(&x, i));
    for (size_t i = 0; i < n; i++) {
        double key = GAP + ROW * (double)i;
        put_text(out, "label", PLOT_RIGHT + 44, key, lines[i].label);
        put_colour(out, i);
        put_dot(out, PLOT_RIGHT + 32, key);
        put_curve(out, lines[i].shares, &x, &y);
        engram_buffer_puts(out, "</g>\n");
    }
    engram_buffer_puts(out, "</svg>\n");
}
