/* A PDF's text, from Poppler's pdftotext. A crash there costs one file, and not the process. */
#include "base/utf8.h"
#include "text/formats/filter.h"
#include "text/pages.h"
#include "text/space.h"

#include <stdio.h>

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

/* pdftotext ends each page with a form feed. Here each of those between pages gets a line. */
static size_t join_pages(const char *text, size_t n, engram_buffer *out, size_t *n_blank)
{
    size_t n_pages = 0;
    for (const char *end = text + n; text < end; n_pages++) {
        const char *feed = memchr(text, '\f', (size_t)(end - text));
        size_t size = engram_space_trim(text, (size_t)((feed ? feed : end) - text));
        if (n_pages > 0) engram_buffer_puts(out, "\f\n");
        engram_buffer_put(out, text, size);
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

engram_status engram_read_pdf(engram_reading *reading, int fd, engram_error *err)
{
    static const char *const command[] = {"pdftotext", "-enc", "UTF-8", "-eol",
                                          "unix",      "-",    "-",     NULL};
    engram_filtered result = {0};
    engram_status st = engram_filter_run(reading, command, fd, &result, err);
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
