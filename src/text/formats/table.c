/* CSV and TSV. With a column named "text", each row is a document. Otherwise the table is one, in
 * which each cell has its column's name, so that a passage from the middle still makes sense. */
#include "base/utf8.h"
#include "text/formats/layout.h"
#include "text/formats/prose.h"
#include "text/formats/records.h"
#include "text/json.h"

#include <inttypes.h>
#include <strings.h>

enum { MAX_LABEL = 100 }; /* bytes of a column's name that are repeated in every row */

/* A new string. The columns that rows have in JSON Lines may be spelled in any case. */
static json_t *label(const char *name)
{
    static const char *const known[] = {"text", "title", "id", "_id", "metadata"};
    for (size_t i = 0; i < ENGRAM_COUNT(known); i++)
        if (strcasecmp(name, known[i]) == 0) return json_string(known[i]);
    return json_stringn(name, engram_utf8_whole(name, strnlen(name, MAX_LABEL)));
}

/* ---- A document for each row ---------------------------------------------------------------- */

/* An object whose keys, in order, are the columns' names, made distinct. NULL if out of memory. */
static json_t *name_columns(const engram_csv *header)
{
    json_t *names = json_object();
    const char *cell = header->cells.data;
    bool failed = !names;
    for (size_t i = 0; !failed && i < header->n_cells; i++, cell = engram_csv_after(cell)) {
        json_t *name = label(cell);
        while (name &&
               (json_string_length(name) == 0 || json_object_get(names, json_string_value(name)))) {
            json_t *plain = name;
            const char *stem = json_string_length(plain) > 0 ? json_string_value(plain) : "column";
            name = json_sprintf("%s %zu", stem, i + 1);
            json_decref(plain);
        }
        failed = json_object_set_new(names, json_string_value(name), json_true()) != 0;
        json_decref(name);
    }
    if (failed) json_decref(names);
    return failed ? NULL : names;
}

static json_t *value_of(const char *column, const char *cell)
{
    if (strcmp(column, "metadata") != 0) return json_string(cell);
    json_t *parsed = NULL;
    if (engram_json_parse(cell, strlen(cell), &parsed, NULL) == ENGRAM_ERR_NOMEM) return NULL;
    if (json_is_object(parsed)) return parsed;
    json_decref(parsed);
    return json_pack("{ss}", column, cell);
}

static engram_status put_row(engram_records *rows, json_t *names, const engram_csv *csv,
                             engram_error *err)
{
    json_t *object = json_pack("{ss}", "text", "");
    bool failed = !object;
    const char *cell = csv->cells.data;
    void *column = json_object_iter(names);
    for (size_t i = 0; column && i < csv->width; i++, cell = engram_csv_after(cell)) {
        const char *name = json_object_iter_key(column);
        if (*cell != '\0') failed |= json_object_set_new(object, name, value_of(name, cell)) != 0;
        column = json_object_iter_next(names, column);
    }
    engram_status st =
        failed ? engram_fail_nomem(err) : engram_records_put(rows, object, csv->line, err);
    json_decref(object);
    return st;
}

static size_t find_text_column(json_t *names)
{
    size_t index = 0;
    void *text = json_object_iter_at(names, "text");
    for (void *at = json_object_iter(names); at != text; at = json_object_iter_next(names, at))
        index++;
    return index;
}

/* A footnote, or the rest of a cell whose line break was not quoted. As a row, it would be an id
 * with no text, which no search could find. */
static engram_status put_stray_line(engram_records *rows, const engram_csv *csv, engram_error *err)
{
    engram_buffer text = {0};
    const char *cell = csv->cells.data;
    for (size_t i = 0; i < csv->width; i++, cell = engram_csv_after(cell))
        engram_buffer_printf(&text, "%s%s", i > 0 ? ", " : "", cell);
    json_t *object = text.failed ? NULL : json_pack("{ss}", "text", engram_buffer_text(&text));
    engram_status st =
        object ? engram_records_put(rows, object, csv->line, err) : engram_fail_nomem(err);
    json_decref(object);
    engram_buffer_free(&text);
    return st;
}

static bool repeats(const engram_csv *csv, const engram_buffer *header)
{
    return csv->cells.size == header->size &&
           memcmp(csv->cells.data, engram_buffer_text(header), header->size) == 0;
}

static engram_status read_rows(engram_reading *reading, const engram_layout *layout,
                               engram_error *err)
{
    engram_csv csv = layout->start;
    while (engram_csv_next(&csv) && csv.line < layout->header_line) continue;
    json_t *names = csv.cells.failed ? NULL : name_columns(&csv);
    engram_buffer header = csv.cells; /* it comes again where files were joined */
    csv.cells = (engram_buffer){0};

    engram_records rows = {reading};
    engram_status st = names ? ENGRAM_OK : engram_fail_nomem(err);
    size_t text_column = find_text_column(names), n_strays = 0;
    while (st == ENGRAM_OK && engram_csv_next(&csv)) {
        if (repeats(&csv, &header)) continue;
        bool is_stray = csv.n_cells <= text_column;
        if (is_stray && n_strays++ == 0)
            engram_warn(reading->source->observer,
                        "%s:%" PRIu64
                        ": this ends before the text column, so it is stored as a text "
                        "of its own; quote each cell that holds a line break",
                        engram_source_label(reading->source), csv.line);
        st = is_stray ? put_stray_line(&rows, &csv, err) : put_row(&rows, names, &csv, err);
    }
    if (st == ENGRAM_OK) st = engram_buffer_status(&csv.cells, err);
    if (st == ENGRAM_OK && rows.n_rows == 0)
        st = engram_fail(err, ENGRAM_ERR_UNSUPPORTED, ENGRAM_SOURCE_EMPTY);
    engram_records_free(&rows);
    engram_buffer_free(&header);
    engram_buffer_free(&csv.cells);
    json_decref(names);
    return st;
}

/* ---- One document --------------------------------------------------------------------------- */

static void put_bare(engram_prose *prose, const engram_csv *csv)
{
    const char *cell = csv->cells.data;
    for (size_t i = 0; i < csv->width; i++, cell = engram_csv_after(cell)) {
        engram_prose_start_cell(prose);
        engram_prose_words(prose, cell, strlen(cell));
        engram_prose_end_cell(prose);
    }
}

static void put_labelled(engram_prose *prose, const engram_csv *csv, const engram_buffer *header)
{
    const char *cell = csv->cells.data, *name = header->data, *end = name + header->size;
    for (size_t i = 0, n_put = 0; i < csv->width; i++, cell = engram_csv_after(cell)) {
        size_t n = name < end ? engram_utf8_whole(name, strnlen(name, MAX_LABEL)) : 0;
        if (*cell != '\0') engram_prose_field(prose, n_put++, name, n, cell);
        if (name < end) name = engram_csv_after(name);
    }
}

static engram_status read_whole(engram_reading *reading, const engram_layout *layout,
                                engram_error *err)
{
    engram_csv csv = layout->start;
    engram_buffer header = {0};
    engram_prose prose = {0};
    engram_status st = ENGRAM_OK;
    while (st == ENGRAM_OK && engram_csv_next(&csv)) {
        if (header.size == 0)
            put_bare(&prose, &csv);
        else if (!repeats(&csv, &header))
            put_labelled(&prose, &csv, &header);
        engram_prose_end_row(&prose);
        if (csv.line == layout->header_line)
            engram_buffer_put(&header, csv.cells.data, csv.cells.size);
        st = engram_reading_check(reading, prose.text.size, err);
    }
    engram_prose_finish(&prose);
    if (st == ENGRAM_OK && (csv.cells.failed || header.failed)) st = engram_fail_nomem(err);
    if (st == ENGRAM_OK) st = engram_reading_finish(reading, &prose.text, NULL, "{}", err);
    engram_buffer_free(&prose.text);
    engram_buffer_free(&header);
    engram_buffer_free(&csv.cells);
    return st;
}

/* ---- Which of the two? ---------------------------------------------------------------------- */

typedef struct {
    uint64_t n_above, n_below; /* the header, in records */
    /* The line of the first row that is wider than the header, if any. Its text may have been cut
     * at a separator that should have been quoted. */
    uint64_t overflow;
} survey;

static engram_status take_survey(const engram_layout *layout, survey *out, engram_error *err)
{
    engram_csv csv = layout->start;
    size_t width = SIZE_MAX;
    while (out->overflow == 0 && engram_csv_next(&csv)) {
        out->n_above += csv.line < layout->header_line;
        out->n_below += csv.line > layout->header_line;
        if (csv.line == layout->header_line) width = csv.n_cells;
        if (csv.width > width) out->overflow = csv.line;
    }
    engram_status st = engram_buffer_status(&csv.cells, err);
    engram_buffer_free(&csv.cells);
    return st;
}

engram_status engram_read_table(engram_reading *reading, engram_buffer *text, engram_error *err)
{
    engram_layout layout;
    engram_status st = engram_layout_find(engram_buffer_text(text), text->size, &layout, err);
    if (st != ENGRAM_OK) return st;
    if (!layout.has_text) return read_whole(reading, &layout, err);

    const engram_observer *observer = reading->source->observer;
    const char *name = engram_source_label(reading->source);
    survey seen = {0};
    st = take_survey(&layout, &seen, err);
    if (st != ENGRAM_OK) return st;
    if (seen.overflow > 0) {
        engram_warn(observer,
                    "%s:%" PRIu64 ": more cells than the header has, so the file is stored as "
                    "plain text; quote each cell that holds the separator",
                    name, seen.overflow);
        return engram_reading_finish(reading, text, NULL, "{}", err);
    }
    if (seen.n_above > 0 && seen.n_below == 0) return read_whole(reading, &layout, err);
    if (seen.n_above > 0)
        engram_warn(observer, "%s:%" PRIu64 ": this is the header; what is above it is not stored",
                    name, layout.header_line);
    return read_rows(reading, &layout, err);
}
