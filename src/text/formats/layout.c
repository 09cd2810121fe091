#include "text/formats/layout.h"

#include "text/formats/unwrap.h"

#include <strings.h>

enum {
    SAMPLE = 64,         /* records */
    MAX_TITLES = 20,     /* records above the header */
    WIDE = 8,            /* more columns than this are no further evidence */
    REGULAR = 4 * SAMPLE /* outweighs all other evidence */
};

/* The commonest of n counts, or the largest of several such, leaving out those below `least`. */
static size_t commonest(const size_t *counts, size_t n, size_t least, size_t *n_times)
{
    size_t best = 0;
    *n_times = 0;
    for (size_t i = 0; i < n; i++) {
        size_t times = 0;
        for (size_t k = 0; k < n; k++) times += counts[k] == counts[i];
        if (counts[i] < least || times < *n_times || (times == *n_times && counts[i] < best))
            continue;
        best = counts[i];
        *n_times = times;
    }
    return best;
}

/* The size of a sign or a space that amounts are written with, at the start of the text, or 0. */
static size_t sign_size(const char *text)
{
    static const char *const signs[] = {"€", "£", "¥", "₹", "−", "\u00A0", "\u202F"};
    for (size_t i = 0; i < ENGRAM_COUNT(signs); i++)
        if (strncmp(text, signs[i], strlen(signs[i])) == 0) return strlen(signs[i]);
    return 0;
}

/* An amount, a date or a time. A year may well name a column. */
static bool is_figure(const char *cell)
{
    size_t n = strlen(cell);
    bool is_year = n == 4 && strspn(cell, "0123456789") == 4 &&
                   (strncmp(cell, "19", 2) == 0 || strncmp(cell, "20", 2) == 0);
    const char *rest = cell;
    for (size_t size = 1; size > 0; rest += size) {
        rest += strspn(rest, "0123456789+-.,:/%$ ");
        size = sign_size(rest);
    }
    return !is_year && *rest == '\0' && strpbrk(cell, "0123456789");
}

static bool has_cell(const engram_csv *csv, bool (*fits)(const char *cell))
{
    const char *cell = csv->cells.data;
    for (size_t i = 0; i < csv->width; i++, cell = engram_csv_after(cell))
        if (fits(cell)) return true;
    return false;
}

static bool names_text(const char *cell)
{
    return strcasecmp(cell, "text") == 0;
}

/* What is seen of a record. */
typedef struct {
    uint64_t line;
    size_t n_cells, width, n_filled;
    bool follows_gap, has_text, has_figure;
    bool has_hole; /* an empty cell, other than the first: a data frame's index has no name */
} shape;

static shape shape_of(const engram_csv *csv)
{
    bool starts_empty = *engram_buffer_text(&csv->cells) == '\0';
    return (shape){csv->line,
                   csv->n_cells,
                   csv->width,
                   csv->n_filled,
                   csv->follows_gap,
                   has_cell(csv, names_text),
                   has_cell(csv, is_figure),
                   csv->n_filled + starts_empty < csv->width};
}

/* The first records, and after them one of no width. */
typedef struct {
    shape records[SAMPLE + 1];
    size_t n;
} sample;

static void take_sample(engram_csv *csv, sample *out)
{
    *out = (sample){0};
    while (out->n < SAMPLE && engram_csv_next(csv)) out->records[out->n++] = shape_of(csv);
}

typedef struct {
    size_t score;        /* the higher, the more the records look like a table; 0 if not at all */
    size_t usual_filled; /* cells in a record */
} impression;

static impression judge(const sample *s)
{
    size_t n_cells[SAMPLE], n_filled[SAMPLE], n = s->n, n_split = 0, n_alike = 0, n_stray = 0;
    for (size_t i = 0; i < n; i++) {
        n_cells[i] = s->records[i].n_cells;
        n_filled[i] = s->records[i].n_filled;
        n_stray += n_cells[i] == 1 && n_split > 0 && !s->records[i].follows_gap;
        n_split += n_cells[i] > 1;
    }
    size_t width = commonest(n_cells, n, 2, &n_alike);
    size_t score = n > 0 ? n_split + n_alike : 1; /* with no records, all was separators */
    if (n_alike > 1) score += 2 * (width < WIDE ? width : WIDE);
    if (n_alike > 1 && n_alike == n) score += REGULAR;
    /* Whole lines among the split ones mean one column, in which the sign is punctuation. */
    if (n_stray > 0 && 3 * n_stray >= n_split && n_cells[0] == 1) score = 0;
    return (impression){score, commonest(n_filled, n, 2, &n_alike)};
}

static bool any_is_wider(const shape *records, size_t width)
{
    while (records->width > 0 && records->width <= width) records++;
    return records->width > 0;
}

/* Whether a record shows what was taken for the header to be a title. After a gap, it starts a
 * wider table. Or it comes right under a title with cells at the left and the right. */
static bool displaces(const shape *r, const shape *header)
{
    if (r->follows_gap)
        return r->width > header->width && (r->has_text || any_is_wider(r + 1, header->width));
    return r == header + 1 && header->has_hole && r->n_filled >= header->width &&
           (r->has_text || r[1].has_figure);
}

/* Titles and notes above a table fill fewer cells than its rows do, or are set off by a gap.
 * "text" is also a common value, so it makes no header of a row that could not be one otherwise.
 * Returns whether the very first record names such a column. */
static bool find_header(const shape *records, size_t usual_filled, engram_layout *out)
{
    const shape *header = NULL, *last = NULL; /* of the full records so far */
    size_t n_full = 0;
    for (const shape *r = records; r <= records + MAX_TITLES && !out->has_text; r++) {
        bool is_full = r->width >= usual_filled && 2 * r->n_filled > usual_filled;
        if (r->n_filled < 2 || !(is_full || r->has_text)) continue;
        /* Two full records are a table already, which a gap does not end. */
        bool may_be = header ? displaces(r, header)
                             : !last || (r->follows_gap && (n_full == 1 || r->width > last->width));
        if (may_be && !r->has_figure) {
            header = r;
            out->header_line = r->line;
            out->has_text = r->has_text;
        }
        last = r;
        n_full++;
    }
    return header == records && out->has_text;
}

static void rewind_to(engram_csv *csv, const engram_csv *start)
{
    engram_buffer cells = csv->cells;
    *csv = *start;
    csv->cells = cells;
}

/* Commas come after the separators that are used where a comma is the decimal sign. */
static void find_separator(engram_csv *csv, const char *candidates, engram_layout *best)
{
    engram_csv start = best->start;
    size_t best_score = 0;
    for (; *candidates != '\0'; candidates++) {
        start.separator = *candidates;
        engram_layout layout = {start};
        rewind_to(csv, &start);
        sample first;
        take_sample(csv, &first);
        impression seen = judge(&first);
        if (find_header(first.records, seen.usual_filled, &layout))
            seen.score += 2 * (size_t)REGULAR;
        if (seen.score <= best_score) continue;
        *best = layout;
        best_score = seen.score;
    }
}

engram_status engram_layout_find(const char *text, size_t n, engram_layout *out, engram_error *err)
{
    const char *data = text;
    engram_unwrap(&data, &n);
    *out = (engram_layout){.start = {data, data + n}};
    /* Excel takes a first line of "sep=;" as an instruction. */
    bool is_told = n > 5 && strncasecmp(data, "sep=", 4) == 0 && data[5] == '\n';
    char told[2] = {0};
    if (is_told) {
        told[0] = data[4];
        out->start.next += 6;
    }
    out->start.n_lines = engram_count_line_feeds(text, (size_t)(out->start.next - text));

    engram_csv csv = out->start;
    if (engram_csv_next(&csv) && names_text(csv.cells.data)) {
        out->header_line = csv.line; /* one column, whose commas are its own */
        out->has_text = true;
    } else {
        find_separator(&csv, is_told ? told : "\t;,|", out);
    }
    engram_status st = engram_buffer_status(&csv.cells, err);
    engram_buffer_free(&csv.cells);
    return st;
}
