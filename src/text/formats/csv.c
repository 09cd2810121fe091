#include "text/formats/csv.h"

#include "text/space.h"

static bool ends_cell(const engram_csv *csv, const char *at)
{
    return at == csv->end || *at == '\n' || *at == csv->separator;
}

static const char *skip_spaces(const engram_csv *csv, const char *at)
{
    while (at < csv->end && *at == ' ') at++;
    return at;
}

/* The quote that closes the cell which opens at `at`, or NULL if that is not a quoted cell. */
static const char *closing_quote(const engram_csv *csv, const char *at)
{
    if (at == csv->end || *at != '"') return NULL;
    for (at++; (at = memchr(at, '"', (size_t)(csv->end - at))); at += 2)
        if (at + 1 == csv->end || at[1] != '"')
            return ends_cell(csv, skip_spaces(csv, at + 1)) ? at : NULL;
    return NULL;
}

static void put_cell(engram_csv *csv, const char *text, size_t n, bool is_quoted)
{
    const char *end = text + engram_space_trim(text, n);
    text += engram_space_span(text, (size_t)(end - text));
    csv->n_cells++;
    if (text < end) {
        csv->n_filled++;
        csv->width = csv->n_cells;
    }
    for (const char *quote = NULL; is_quoted && (quote = memchr(text, '"', (size_t)(end - text)));
         text = quote + 2)
        engram_buffer_put(&csv->cells, text, (size_t)(quote + 1 - text));
    engram_buffer_put(&csv->cells, text, (size_t)(end - text));
    engram_buffer_put(&csv->cells, "", 1);
}

/* Returns whether the record goes on. */
static bool read_cell(engram_csv *csv)
{
    const char *start = skip_spaces(csv, csv->next), *quote = closing_quote(csv, start);
    const char *at = quote ? quote : start;
    while (!ends_cell(csv, at)) at++;
    if (quote) {
        put_cell(csv, start + 1, (size_t)(quote - start - 1), true);
        csv->n_lines += engram_count_line_feeds(start, (size_t)(quote - start));
    } else {
        put_cell(csv, start, (size_t)(at - start), false);
    }
    csv->next = at < csv->end ? at + 1 : at;
    return at < csv->end && *at != '\n';
}

bool engram_csv_next(engram_csv *csv)
{
    for (csv->follows_gap = false; csv->next < csv->end; csv->follows_gap = true) {
        engram_buffer_truncate(&csv->cells, 0);
        csv->n_cells = csv->n_filled = csv->width = 0;
        csv->line = ++csv->n_lines;
        while (read_cell(csv)) continue;
        if (csv->n_filled > 0) return !csv->cells.failed;
    }
    return false;
}
