#include "text/source.h"

#include "text/decoder.h"
#include "text/json.h"
#include "text/row.h"
#include "text/space.h"

#include <inttypes.h>
#include <strings.h>

typedef struct {
    const char *name;
    bool is_stream;
    uint64_t limit;
    engram_source_fn *visit;
    void *user;

    engram_decoder decoder;
    engram_buffer text; /* decoded so far, less the rows that have been dropped from its start */
    size_t next;        /* the offset in `text` of the next line */
    uint64_t line;      /* the number of the line in hand */
    uint64_t n_rows;
    engram_row row;
} source;

static engram_status skip(const char *reason, engram_error *err)
{
    return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "%s", reason);
}

static engram_status too_large(const source *in, engram_error *err)
{
    return engram_fail(err, ENGRAM_ERR_LIMIT,
                       "larger than the limit of %" PRIu64 " bytes for one document", in->limit);
}

/* Decodes until `text` holds all of the line at `from`, or more of it than the limit. */
static engram_status await_line(source *in, size_t from, size_t *length, engram_error *err)
{
    for (size_t end = from;;) {
        end += engram_line_length(engram_buffer_text(&in->text) + end, in->text.size - end);
        *length = end - from;
        if (end < in->text.size || in->decoder.finished || *length > in->limit) return ENGRAM_OK;
        engram_status st = engram_decoder_next(&in->decoder, &in->text, err);
        if (st != ENGRAM_OK) return st;
    }
}

/* ---- Plain text ----------------------------------------------------------------------------- */

static engram_status refuse_plain(const source *in, engram_error *err)
{
    engram_status st = too_large(in, err);
    engram_error_prefix(err, "%s", in->name);
    return st;
}

static engram_status read_plain(source *in, engram_error *err)
{
    /* A file's size spares reading up to the limit in order to find that it is passed. */
    uint64_t expected = in->text.size + engram_decoder_units_left(&in->decoder);
    if (!in->decoder.finished && expected > in->limit) return refuse_plain(in, err);
    engram_status st = engram_decoder_drain(&in->decoder, 0, in->limit, &in->text, err);
    if (st != ENGRAM_OK) return st;
    if (in->text.size > in->limit) return refuse_plain(in, err);

    engram_source_document document = {NULL, "", "{}", engram_buffer_text(&in->text),
                                       in->text.size};
    if (engram_space_trim(document.text, document.size) == 0) return skip(ENGRAM_SOURCE_EMPTY, err);
    return in->visit(&document, in->user, err);
}

/* ---- JSON Lines ----------------------------------------------------------------------------- */

static engram_status parse_row(source *in, const char *line, size_t n, engram_error *err)
{
    engram_status st =
        n > in->limit ? too_large(in, err) : engram_row_parse(&in->row, line, n, err);
    if (st == ENGRAM_OK) return st;
    if (st == ENGRAM_ERR_UNSUPPORTED) {
        /* A first row without text marks some other kind of file; a later one is a mistake. */
        if (in->n_rows == 0) return skip("JSON Lines without a \"text\" field", err);
        st = engram_fail(err, ENGRAM_ERR_INVALID, "the row has no \"text\"");
    }
    engram_error_prefix(err, "%s:%" PRIu64, in->name, in->line);
    return st;
}

static engram_status visit_line(source *in, const char *line, size_t n, engram_error *err)
{
    /* Files that were joined with cat keep their byte order marks. */
    size_t bom = engram_utf8.bom_size;
    if (n <= in->limit && n >= bom && memcmp(line, engram_utf8.bom, bom) == 0) {
        line += bom;
        n -= bom;
    }
    if (n <= in->limit && engram_space_span(line, n) == n) return ENGRAM_OK;
    engram_status st = parse_row(in, line, n, err);
    if (st != ENGRAM_OK) return st;

    engram_row *row = &in->row;
    if (row->id.size == 0 && !in->is_stream)
        engram_buffer_printf(&row->id, "%s#%" PRIu64, in->name, in->line);
    if (row->id.failed) return engram_fail_nomem(err);
    engram_source_document document = {engram_buffer_text(&row->id),
                                       engram_buffer_text(&row->title),
                                       row->metadata.data,
                                       engram_buffer_text(&row->text),
                                       row->text.size,
                                       in->line};
    in->n_rows++;
    return in->visit(&document, in->user, err);
}

/* Waits for a block's worth, so that no byte is moved often. */
static void drop_finished_lines(source *in)
{
    if (in->next < ENGRAM_DECODER_BLOCK) return;
    size_t left = in->text.size - in->next;
    memmove(in->text.data, (char *)in->text.data + in->next, left);
    engram_buffer_truncate(&in->text, left);
    in->next = 0;
}

static engram_status read_rows(source *in, engram_error *err)
{
    for (in->line = 1; in->next <= in->text.size; in->line++) {
        drop_finished_lines(in);
        size_t length = 0;
        engram_status st = await_line(in, in->next, &length, err);
        if (st == ENGRAM_OK)
            st = visit_line(in, engram_buffer_text(&in->text) + in->next, length, err);
        if (st != ENGRAM_OK) return st;
        in->next += length + 1;
    }
    return in->n_rows > 0 ? ENGRAM_OK : skip(ENGRAM_SOURCE_EMPTY, err);
}

/* ---- Which of the two? ---------------------------------------------------------------------- */

bool engram_is_named_for_rows(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && (strcasecmp(dot, ".jsonl") == 0 || strcasecmp(dot, ".ndjson") == 0);
}

static engram_status starts_with_row(source *in, bool *has_rows, engram_error *err)
{
    size_t at = 0, length = 0;
    engram_status st = ENGRAM_OK;
    for (;;) {
        at += engram_space_span(engram_buffer_text(&in->text) + at, in->text.size - at);
        if (at < in->text.size || in->decoder.finished || at > in->limit) break;
        st = engram_decoder_next(&in->decoder, &in->text, err);
        if (st != ENGRAM_OK) return st;
    }
    if (engram_buffer_text(&in->text)[at] != '{') return ENGRAM_OK;
    st = await_line(in, at, &length, err);
    if (st != ENGRAM_OK) return st;
    return engram_row_detect(engram_buffer_text(&in->text) + at, length, has_rows, err);
}

engram_status engram_source_read(int fd, const char *name, uint64_t max_document_bytes,
                                 engram_source_fn *visit, void *user, engram_error *err)
{
    source in = {.name = name ? name : "standard input",
                 .is_stream = !name,
                 .limit = max_document_bytes,
                 .visit = visit,
                 .user = user};
    in.decoder = engram_decoder_of_fd(fd, in.name);

    bool has_rows = name && engram_is_named_for_rows(name);
    engram_status st = engram_decoder_next(&in.decoder, &in.text, err);
    if (st == ENGRAM_OK && !name) st = starts_with_row(&in, &has_rows, err);
    if (st == ENGRAM_OK) st = has_rows ? read_rows(&in, err) : read_plain(&in, err);

    engram_row_free(&in.row);
    engram_buffer_free(&in.text);
    engram_decoder_free(&in.decoder);
    return st;
}

engram_status engram_metadata_normalise(const char *json, engram_buffer *out, engram_error *err)
{
    if (!json) json = "{}";
    json_t *value = NULL;
    engram_status st = engram_json_parse(json, strlen(json), &value, err);
    if (st == ENGRAM_OK && !json_is_object(value))
        st = engram_fail(err, ENGRAM_ERR_INVALID, "not a JSON object");
    if (st == ENGRAM_OK) {
        engram_json_put(out, value);
        st = engram_buffer_status(out, err);
    }
    if (st != ENGRAM_OK) engram_error_prefix(err, "metadata");
    json_decref(value);
    return st;
}
