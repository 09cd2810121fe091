#include "text/source.h"

#include "text/decoder.h"
#include "text/encoding.h"
#include "text/formats/html.h"
#include "text/formats/kind.h"
#include "text/formats/seekable.h"
#include "text/formats/xml.h"
#include "text/row.h"
#include "text/secret.h"
#include "text/space.h"

#include <inttypes.h>
#include <unistd.h>

typedef struct {
    engram_reading reading;
    const engram_source *source;
    const char *name;
    uint64_t limit;

    engram_decoder decoder;
    char charset[ENGRAM_CHARSET_SIZE]; /* that a page declares */
    engram_encoding declared;
    engram_buffer text; /* decoded so far, less the rows that have been dropped from its start */
    size_t next;        /* the offset in `text` of the next line */
    uint64_t line;      /* the number of the line in hand */
    uint64_t n_rows;
    engram_row row;
} input;

static engram_status skip(const char *reason, engram_error *err)
{
    return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "%s", reason);
}

/* Puts the input's name before a cause. */
static engram_status blame(const input *in, engram_status st, engram_error *err)
{
    bool is_its_own = st != ENGRAM_OK && st != ENGRAM_ERR_UNSUPPORTED && st != ENGRAM_ERR_CANCELLED;
    if (is_its_own && !in->reading.visit_failed) engram_error_prefix(err, "%s", in->name);
    return st;
}

/* Decodes until `text` holds all of the line at `from`, or more of it than the limit. */
static engram_status await_line(input *in, size_t from, size_t *length, engram_error *err)
{
    for (size_t end = from;;) {
        end += engram_line_length(engram_buffer_text(&in->text) + end, in->text.size - end);
        *length = end - from;
        if (end < in->text.size || in->decoder.finished || *length > in->limit) return ENGRAM_OK;
        engram_status st = engram_decoder_next(&in->decoder, &in->text, err);
        if (st != ENGRAM_OK) return st;
    }
}

/* ---- Text that is read whole ---------------------------------------------------------------- */

static engram_status check_size(const input *in, uint64_t size, engram_error *err)
{
    return blame(in, engram_reading_check(&in->reading, size, err), err);
}

/* A file's size spares reading up to the limit in order to find that it is passed. */
static engram_status foresee_size(const input *in, engram_error *err)
{
    if (in->decoder.finished) return ENGRAM_OK;
    return check_size(in, in->text.size + engram_decoder_units_left(&in->decoder), err);
}

static engram_status read_plain(input *in, engram_error *err)
{
    engram_status st = foresee_size(in, err);
    if (st == ENGRAM_OK) st = engram_decoder_drain(&in->decoder, 0, in->limit, &in->text, err);
    if (st == ENGRAM_OK) st = check_size(in, in->text.size, err);
    if (st != ENGRAM_OK) return st;

    engram_source_document document = {NULL, "", "{}", engram_buffer_text(&in->text),
                                       in->text.size};
    if (engram_space_trim(document.text, document.size) == 0) return skip(ENGRAM_SOURCE_EMPTY, err);
    return engram_reading_visit(&in->reading, &document, err);
}

typedef engram_status format_fn(engram_reading *reading, engram_buffer *text, engram_error *err);

/* The first block spares reading all of a large file that nests too deeply from its start. */
static engram_status foresee_depth(const input *in, engram_file_kind kind, engram_error *err)
{
    const char *text = engram_buffer_text(&in->text);
    if (in->decoder.finished || kind == ENGRAM_KIND_TABLE) return ENGRAM_OK;
    if (kind == ENGRAM_KIND_JSON) return engram_json_check_depth(text, in->text.size, err);
    return engram_html_parse(text, in->text.size, &(engram_xml_handler){0}, NULL, NULL, err);
}

static engram_status read_format(input *in, engram_file_kind kind, format_fn *reader,
                                 engram_error *err)
{
    engram_status st = foresee_size(in, err);
    if (st == ENGRAM_OK) st = blame(in, foresee_depth(in, kind, err), err);
    while (st == ENGRAM_OK && !in->decoder.finished && in->text.size <= in->limit)
        st = engram_decoder_next(&in->decoder, &in->text, err);
    if (st == ENGRAM_OK) st = check_size(in, in->text.size, err);
    return st == ENGRAM_OK ? blame(in, reader(&in->reading, &in->text, err), err) : st;
}

/* ---- JSON Lines ----------------------------------------------------------------------------- */

static engram_status parse_row(input *in, const char *line, size_t n, engram_error *err)
{
    engram_status st = engram_reading_check(&in->reading, n, err);
    if (st == ENGRAM_OK) st = engram_row_parse(&in->row, line, n, err);
    if (st == ENGRAM_OK || st == ENGRAM_ERR_CANCELLED) return st;
    if (st == ENGRAM_ERR_UNSUPPORTED) {
        /* A first row without text marks some other kind of file; a later one is a mistake. */
        if (in->n_rows == 0) return skip("JSON Lines without a \"text\" field", err);
        st = engram_fail(err, ENGRAM_ERR_INVALID, "the row has no \"text\"");
    }
    engram_error_prefix(err, "%s:%" PRIu64, in->name, in->line);
    return st;
}

static engram_status visit_line(input *in, const char *line, size_t n, engram_error *err)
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
    if (row->id.size == 0 && !in->source->is_stream)
        engram_buffer_printf(&row->id, "%s#%" PRIu64, in->name, in->line);
    if (row->id.failed) return engram_fail_nomem(err);
    engram_source_document document = engram_row_document(row, in->line);
    in->n_rows++;
    return engram_reading_visit(&in->reading, &document, err);
}

/* Waits for a block's worth, so that no byte is moved often. */
static void drop_finished_lines(input *in)
{
    if (in->next < ENGRAM_DECODER_BLOCK) return;
    size_t left = in->text.size - in->next;
    memmove(in->text.data, (char *)in->text.data + in->next, left);
    engram_buffer_truncate(&in->text, left);
    in->next = 0;
}

static engram_status read_rows(input *in, engram_error *err)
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

/* ---- Which format? -------------------------------------------------------------------------- */

/* Whether the first element of the array at `at` is a row, as far as one block shows. */
static engram_status opens_with_row(const input *in, size_t at, bool *is_row, engram_error *err)
{
    engram_json_elements elements =
        engram_json_elements_of(engram_buffer_text(&in->text) + at, in->text.size - at);
    if (!engram_json_next_element(&elements)) return ENGRAM_OK;
    return engram_row_detect(elements.text, elements.size, is_row, err);
}

/* A stream's name says less than a file's, so rows that have a text and an id speak for it. */
static engram_status look_for_rows(input *in, engram_file_kind *kind, engram_error *err)
{
    size_t at = 0, length = 0;
    engram_status st = ENGRAM_OK;
    for (;;) {
        at += engram_space_span(engram_buffer_text(&in->text) + at, in->text.size - at);
        if (at < in->text.size || in->decoder.finished || at > in->limit) break;
        st = engram_decoder_next(&in->decoder, &in->text, err);
        if (st != ENGRAM_OK) return st;
    }
    char first = engram_buffer_text(&in->text)[at];
    bool has_rows = false;
    if (first == '[' && !in->source->name) st = opens_with_row(in, at, &has_rows, err);
    if (first == '{') st = await_line(in, at, &length, err);
    if (first == '{' && st == ENGRAM_OK)
        st = engram_row_detect(engram_buffer_text(&in->text) + at, length, &has_rows, err);
    if (st != ENGRAM_OK || !has_rows) return st;

    *kind = first == '{' ? ENGRAM_KIND_JSON_LINES : ENGRAM_KIND_JSON;
    if (!in->source->name) return ENGRAM_OK;
    return engram_fail(
        err, ENGRAM_ERR_INVALID,
        "%s: the input is JSON Lines, whose rows have ids of their own, so it cannot be given one",
        in->name);
}

static void choose_encoding(input *in, engram_file_kind kind)
{
    engram_decoder *decoder = &in->decoder;
    decoder->expects_text = kind == ENGRAM_KIND_TABLE;
    decoder->given = in->source->encoding;
    decoder->insists = decoder->given && in->source->insists;
    if (!decoder->given && kind == ENGRAM_KIND_HTML &&
        engram_html_charset(engram_buffer_text(&decoder->block), in->charset) &&
        engram_encoding_find(in->charset, &in->declared, NULL) == ENGRAM_OK)
        decoder->given = &in->declared;
}

static engram_status read_text(input *in, engram_file_kind kind, engram_error *err)
{
    const engram_buffer *head = &in->decoder.block;
    if (kind == ENGRAM_KIND_UNKNOWN && engram_html_detect(engram_buffer_text(head), head->size))
        kind = ENGRAM_KIND_HTML;
    choose_encoding(in, kind);
    engram_status st = engram_decoder_next(&in->decoder, &in->text, err);
    if (st != ENGRAM_OK) return st;
    const char *text = engram_buffer_text(&in->text);
    if (in->source->skips_secrets && engram_holds_private_key(text))
        return skip(ENGRAM_SECRET_REASON, err);

    /* Once more, since a byte order mark or UTF-16 hides it from the first look. */
    if (kind == ENGRAM_KIND_UNKNOWN && engram_html_detect(text, in->text.size))
        kind = ENGRAM_KIND_HTML;
    if (in->source->is_stream && (kind == ENGRAM_KIND_UNKNOWN || kind == ENGRAM_KIND_PLAIN))
        st = look_for_rows(in, &kind, err);
    if (st != ENGRAM_OK) return st;
    switch (kind) {
    case ENGRAM_KIND_JSON_LINES: return read_rows(in, err);
    case ENGRAM_KIND_JSON: return read_format(in, kind, engram_read_json, err);
    case ENGRAM_KIND_TABLE: return read_format(in, kind, engram_read_table, err);
    case ENGRAM_KIND_HTML: return read_format(in, kind, engram_read_html, err);
    default: return read_plain(in, err);
    }
}

static engram_status read_binary(input *in, engram_file_kind kind, engram_error *err)
{
    if (kind == ENGRAM_KIND_LOCKED)
        return engram_fail(
            err, ENGRAM_ERR_INVALID,
            "encrypted, or in Word's older format; save a copy as DOCX, without a password");
    int fd = -1;
    engram_status st = engram_make_seekable(&in->reading, &in->decoder.block, &fd, err);
    if (st != ENGRAM_OK) return st;
    st = kind == ENGRAM_KIND_PDF ? engram_read_pdf(&in->reading, fd, err)
                                 : engram_read_zip(&in->reading, fd, err);
    if (fd != in->source->fd) close(fd);
    return st;
}

static engram_status read_input(input *in, engram_error *err)
{
    const char *name = in->source->name;
    if (in->source->skips_secrets && name && engram_is_named_like_secret(name))
        return skip(ENGRAM_SECRET_REASON, err);
    engram_status st = engram_decoder_peek(&in->decoder, err);
    if (st != ENGRAM_OK) return st;

    const engram_buffer *head = &in->decoder.block;
    engram_file_kind kind = engram_kind_of_input(name, engram_buffer_text(head), head->size);
    if (kind == ENGRAM_KIND_PDF || kind == ENGRAM_KIND_ZIP || kind == ENGRAM_KIND_LOCKED)
        return blame(in, read_binary(in, kind, err), err);
    return read_text(in, kind, err);
}

engram_status engram_source_read(const engram_source *source, engram_source_fn *visit, void *user,
                                 engram_error *err)
{
    input in = {
        {source, visit, user}, source, engram_source_label(source), source->max_document_bytes};
    in.decoder = engram_decoder_of_fd(source->fd, in.name);
    engram_status st = read_input(&in, err);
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

bool engram_is_table_name(const char *name)
{
    engram_file_kind kind = engram_kind_of_name(name);
    return kind == ENGRAM_KIND_TABLE || kind == ENGRAM_KIND_JSON;
}

engram_digest engram_digest_of_document(const engram_source_document *document)
{
    engram_digest digest = engram_digest_of(document->text, document->size);
    digest = engram_digest_chain(&digest, document->title, strlen(document->title));
    return engram_digest_chain(&digest, document->metadata, strlen(document->metadata));
}
