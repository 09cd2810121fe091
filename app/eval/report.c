#include "eval/report.h"

#include "base/utf8.h"
#include "eval/chart.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\"/>\n"
    "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\"/>\n"
    "<meta http-equiv=\"Content-Security-Policy\""
    " content=\"default-src 'none'; style-src 'unsafe-inline'\"/>\n<style>\n"
    ":root{color-scheme:light dark}\n"
    "body{max-width:46em;margin:2em auto;padding:0 1em;font:16px/1.5 system-ui,sans-serif;"
    "color:#1c1e21;background:#fff}\n"
    "@media screen and (prefers-color-scheme:dark){body{color:#e4e6ea;background:#16181c}}\n"
    "h1{font-size:1.5em}h2{font-size:1.15em;margin:2em 0 0}p{margin:.3em 0}\n"
    "h1,dd{overflow-wrap:anywhere}dt{float:left;width:8em;font-weight:600}dd{margin-left:8em}\n"
    "table{width:100%;margin-top:1.5em;border-collapse:collapse;"
    "font-variant-numeric:tabular-nums}\n"
    "th,td{padding:.3em .4em;text-align:right;border-bottom:1px solid rgba(136,136,136,.4)}\n"
    "th:first-child{text-align:left}section{break-inside:avoid}\n";

/* For the content of an element. A path need not be UTF-8. */
static void put_escaped(engram_buffer *out, const char *text)
{
    size_t start = out->size;
    for (; *text != '\0'; text++) {
        if (strchr("<>&\"'", *text))
            engram_buffer_printf(out, "&#%d;", *text);
        else
            engram_buffer_put(out, (unsigned char)*text < ' ' ? "?" : text, 1);
    }
    if (!out->failed) engram_utf8_scrub((char *)out->data + start, out->size - start);
}

static void put_element(engram_buffer *out, const char *name, const char *lead, const char *text)
{
    engram_buffer_printf(out, "<%s>%s", name, lead);
    put_escaped(out, text);
    engram_buffer_printf(out, "</%s>\n", name);
}

static void put_fact(engram_buffer *out, const char *name, const char *text)
{
    if (!text) return;
    put_element(out, "dt", "", name);
    put_element(out, "dd", "", text);
}

static void put_opening(engram_buffer *out, const engram_evaluation *e)
{
    const char *slash = strrchr(e->folder, '/'), *name = slash ? slash + 1 : e->folder;
    engram_buffer_printf(out, "%s%s</style>\n", head, engram_chart_style);
    put_element(out, "title", "Search quality on ", name);
    engram_buffer_puts(out, "</head>\n<body>\n");
    put_element(out, "h1", "Search quality on ", name);
    engram_buffer_printf(out, "<dl>\n<dt>Documents</dt><dd>%zu</dd><dt>Queries</dt><dd>%zu</dd>\n",
                         e->n_documents, e->n_queries);
    put_fact(out, "Judgements", e->qrels);
    put_fact(out, "Within", e->within);
    put_fact(out, "Model", e->model);
    put_fact(out, "Embedder", e->embedder);
    put_fact(out, "Engram", ENGRAM_VERSION);
    engram_buffer_puts(out, "</dl>\n");
}

static void put_table(engram_buffer *out, const engram_evaluation *e)
{
    engram_buffer_puts(out, "<table>\n<tr><th>By</th>");
    for (size_t m = 0; m < ENGRAM_N_METRICS; m++)
        engram_buffer_printf(out, "<th>%s</th>", engram_metric_names[m].label);
    engram_buffer_puts(out, "<th>p50 ms</th><th>p95 ms</th></tr>\n");
    for (const engram_summary *s = e->signals; s < e->signals + e->n_signals; s++) {
        engram_buffer_printf(out, "<tr><th>%s</th>", s->by);
        for (size_t m = 0; m < ENGRAM_N_METRICS; m++)
            engram_buffer_printf(out, "<td>%.3f</td>", s->mean.metrics[m]);
        engram_buffer_printf(out, "<td>%.1f</td><td>%.1f</td></tr>\n", s->p50_ms, s->p95_ms);
    }
    engram_buffer_puts(out, "</table>\n");
}

/* ---- Charts. Each may use `rows`, which has room for every metric of every signal. ------------
 */

typedef struct {
    engram_buffer *out;
    const engram_evaluation *e;
    engram_chart_row *rows;
    const char *title;
} figure;

static void plot_quality(const figure *f)
{
    engram_chart_row *row = f->rows;
    for (size_t m = 0; m < ENGRAM_N_METRICS; m++) {
        for (size_t i = 0; i < f->e->n_signals; i++, row++) {
            const engram_summary *s = &f->e->signals[i];
            *row = (engram_chart_row){engram_metric_names[m].label, s->by, i, s->mean.metrics[m]};
            snprintf(row->note, sizeof row->note, "%.3f", row->value);
        }
    }
    engram_chart_bars(f->out, f->title, f->rows, (size_t)(row - f->rows), 1);
}

static void plot_differences(const figure *f)
{
    engram_chart_row *row = f->rows;
    for (size_t m = 0; m < ENGRAM_N_METRICS; m++) {
        for (size_t i = 1; i < f->e->n_signals; i++, row++) {
            const engram_summary *s = &f->e->signals[i];
            engram_interval d = s->over_baseline[m];
            *row =
                (engram_chart_row){engram_metric_names[m].label, s->by, i, d.mean, d.low, d.high};
            if (isnan(d.low))
                snprintf(row->note, sizeof row->note, "%+.3f", d.mean);
            else
                snprintf(row->note, sizeof row->note, "%+.3f (%+.3f to %+.3f)", d.mean, d.low,
                         d.high);
        }
    }
    engram_chart_ranges(f->out, f->title, f->rows, (size_t)(row - f->rows));
}

static void plot_recall(const figure *f)
{
    engram_chart_line *lines = calloc(f->e->n_signals, sizeof *lines);
    f->out->failed |= !lines;
    if (!lines) return;
    for (size_t i = 0; i < f->e->n_signals; i++)
        lines[i] = (engram_chart_line){f->e->signals[i].by, f->e->signals[i].mean.recall};
    engram_chart_lines(f->out, f->title, lines, f->e->n_signals, ENGRAM_DEPTH);
    free(lines);
}

static void plot_calibration(const figure *f)
{
    _Static_assert((int)ENGRAM_N_LEVELS <= (int)ENGRAM_N_METRICS, "there is a row for each level");
    engram_chart_row *row = f->rows;
    for (size_t i = 0; i < f->e->n_signals; i++) {
        for (size_t level = ENGRAM_N_LEVELS; level-- > 0; row++) {
            const engram_level *l = &f->e->signals[i].levels[level];
            *row = (engram_chart_row){f->e->signals[i].by, engram_level_names[level], i,
                                      .note = "no queries"};
            if (l->n_queries == 0) continue;
            row->value = (double)l->n_right / (double)l->n_queries;
            snprintf(row->note, sizeof row->note, "%zu of %zu; share %.0f%%", l->n_right,
                     l->n_queries, 100 * (double)l->n_queries / (double)f->e->n_queries);
        }
    }
    engram_chart_bars(f->out, f->title, f->rows, (size_t)(row - f->rows), 1);
}

static void plot_latency(const figure *f)
{
    size_t n = 0;
    for (size_t i = 0; i < f->e->n_signals; i++) {
        const engram_summary *s = &f->e->signals[i];
        f->rows[n++] = (engram_chart_row){s->by, "p50", i, s->p50_ms};
        f->rows[n++] = (engram_chart_row){s->by, "p95", i, s->p95_ms};
    }
    for (size_t i = 0; i < n; i++)
        snprintf(f->rows[i].note, sizeof f->rows[i].note, "%.1f ms", f->rows[i].value);
    engram_chart_bars(f->out, f->title, f->rows, n, 0);
}

static const struct {
    const char *title, *caption;
    void (*plot)(const figure *f);
    size_t min_signals;
} sections[] = {
    {"Quality", "Means over the queries. Higher is better.", plot_quality, 1},
    {"Difference from words",
     "Query by query, with 95% intervals. A line that crosses zero may be chance.",
     plot_differences, 2},
    {"Recall by depth", "The share of relevant documents among the first 1 to 10.", plot_recall, 1},
    {"Calibration",
     "How often the top hit is right at each level of confidence, and that level's share of the "
     "queries.",
     plot_calibration, 1},
    {"Latency", "Milliseconds for one search, without loading the model.", plot_latency, 1},
};

void engram_report_put(engram_buffer *out, const engram_evaluation *evaluation)
{
    engram_chart_row *rows = calloc(evaluation->n_signals, ENGRAM_N_METRICS * sizeof *rows);
    out->failed |= !rows;
    put_opening(out, evaluation);
    put_table(out, evaluation);
    for (size_t i = 0; rows && i < ENGRAM_COUNT(sections); i++) {
        if (evaluation->n_signals < sections[i].min_signals) continue;
        engram_buffer_printf(out, "<section>\n<h2>%s</h2>\n<p>%s</p>\n", sections[i].title,
                             sections[i].caption);
        sections[i].plot(&(figure){out, evaluation, rows, sections[i].title});
        engram_buffer_puts(out, "</section>\n");
    }
    engram_buffer_puts(out, "</body>\n</html>\n");
    free(rows);
}
