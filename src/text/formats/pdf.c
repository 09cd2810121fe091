/* A PDF's text, from Poppler's pdftotext. A crash there costs one file, and not the process. */
#include "base/utf8.h"
#include "text/formats/filter.h"
#include "text/pages.h"
#include "text/space.h"

#include <stdio.h>
#include <unistd.h>
#include <utf8proc.h>

static engram_status explain(const engram_buffer *complaint, engram_error *err)
{
    const char *text = engram_buffer_text(complaint);
    if (strstr(text, "password") || strstr(text, "security handler") || strstr(text, "Permission"))
        return engram_fail(err, ENGRAM_ERR_INVALID,
                           "an encrypted PDF; save a copy without the password");
    size_t end = engram_space_trim(text, complaint->size), start = end;
    while (start > 0 && text[start - 1] != '\n') start--;
    return engram_fail(err, ENGRAM_ERR_INVALID, "a damaged PDF, on which pdftotext failed%s%.*s",
                       end > start ? ": " : "", (int)(end - start), text + start);
}

/* Moves *at past a character, or past a byte that is none. */
static int32_t next_character(const char *text, size_t n, size_t *at)
{
    utf8proc_int32_t c = 0;
    utf8proc_ssize_t size =
        utf8proc_iterate((const uint8_t *)text + *at, (utf8proc_ssize_t)(n - *at), &c);
    *at += size > 0 ? (size_t)size : 1;
    return size > 0 ? c : 0;
}

static bool is_lower(int32_t c)
{
    return utf8proc_category(c) == UTF8PROC_CATEGORY_LL;
}

/* A hyphen at a line's end breaks a word only between lower-case letters: 10-20 is not 1020. */
static void put_rejoined(const char *text, size_t n, engram_buffer *out)
{
    size_t from = 0;
    for (size_t at = 0, before = 0; at < n;) {
        size_t hyphen = at;
        int32_t c = next_character(text, n, &at);
        bool ends_line = (c == '-' || c == 0xAD || c == 0x2010) && at + 1 < n && text[at] == '\n';
        if (ends_line && is_lower(next_character(text, n, &before)) &&
            is_lower(next_character(text, n, &(size_t){at + 1}))) {
            engram_buffer_put(out, text + from, hyphen - from);
            from = at + 1;
        }
        before = hyphen;
    }
    engram_buffer_put(out, text + from, n - from);
}

/* pdftotext ends each page with a form feed. Here each of those between pages gets a line. */
static size_t join_pages(const char *text, size_t n, engram_buffer *out, size_t *n_blank)
{
    size_t n_pages = 0;
    for (const char *end = text + n; text < end; n_pages++) {
        const char *feed = memchr(text, '\f', (size_t)(end - text));
        size_t size = engram_space_trim(text, (size_t)((feed ? feed : end) - text));
        if (n_pages > 0) engram_buffer_puts(out, "\f\n");
        put_rejoined(text, size, out);
        if (size > 0) engram_buffer_puts(out, "\n");
        *n_blank += size == 0;
        text = feed ? feed + 1 : end;
    }
    return n_pages;
}

static engram_status take_pages(engram_reading *reading, engram_buffer *output, engram_error *err)
{
    /* A font may map its glyphs to anything. */
    char *bytes = output->data;
    for (size_t i = 0; i < output->size; i++)
        if (bytes[i] == '\0') bytes[i] = ' ';
    engram_utf8_scrub(bytes, output->size);

    engram_buffer text = {0};
    size_t n_blank = 0, n_pages = join_pages(bytes, output->size, &text, &n_blank);
    engram_buffer_free(output);
    char metadata[64];
    snprintf(metadata, sizeof metadata, "{" ENGRAM_PAGES_KEY "%zu}}", n_pages);

    engram_status st = ENGRAM_OK;
    if (n_blank == n_pages)
        st = engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                         "a scanned PDF, or one with no text; it needs OCR, such as ocrmypdf's");
    if (st == ENGRAM_OK) st = engram_reading_finish(reading, &text, NULL, metadata, err);
    if (st == ENGRAM_OK && n_blank >= n_pages - n_blank)
        engram_warn(reading->source->observer,
                    "%s: no text on %zu of its %zu pages, which may be scanned",
                    engram_source_label(reading->source), n_blank, n_pages);
    engram_buffer_free(&text);
    return st;
}

static bool runs_leftwards(const engram_buffer *text)
{
    size_t n_leftwards = 0, n_rightwards = 0;
    for (size_t at = 0; at < text->size;) {
        int way = utf8proc_get_property(next_character(text->data, text->size, &at))->bidi_class;
        n_leftwards += way == UTF8PROC_BIDI_CLASS_R || way == UTF8PROC_BIDI_CLASS_AL;
        n_rightwards += way == UTF8PROC_BIDI_CLASS_L;
    }
    return n_leftwards > n_rightwards;
}

/* The default mode drops every hyphen at a line's end and reads tables by column, and -layout
 * interleaves columns of prose. -raw does neither, but has Hebrew and Arabic lines backwards. */
static engram_status extract(const engram_reading *reading, int fd, engram_filtered *result,
                             engram_error *err)
{
    const char *command[] = {"pdftotext", "-raw", "-enc", "UTF-8", "-eol", "unix", "-", "-", NULL};
    engram_status st = engram_filter_run(reading, command, fd, result, err);
    if (st != ENGRAM_OK || result->failed || !runs_leftwards(&result->output)) return st;
    if (lseek(fd, 0, SEEK_SET) != 0) return engram_fail_errno(err, "reading it again");
    engram_buffer_truncate(&result->output, 0);
    command[1] = "-layout";
    return engram_filter_run(reading, command, fd, result, err);
}

engram_status engram_read_pdf(engram_reading *reading, int fd, engram_error *err)
{
    engram_filtered result = {0};
    engram_status st = extract(reading, fd, &result, err);
    if (st == ENGRAM_ERR_NOT_FOUND)
        st = engram_fail(err, ENGRAM_ERR_IO,
                         "a PDF needs the program pdftotext (`apt install poppler-utils` or "
                         "`brew install poppler`)");
    else if (st == ENGRAM_OK && (result.failed || result.output.size == 0))
        st = explain(&result.complaint, err);
    else if (st == ENGRAM_OK)
        st = take_pages(reading, &result.output, err);
    engram_buffer_free(&result.output);
    engram_buffer_free(&result.complaint);
    return st;
}
