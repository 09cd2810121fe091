/* A PDF's text, from Poppler's pdftotext. A crash there costs one file, and not the process. */
#include "text/formats/filter.h"
#include "text/formats/pdf_text.h"
#include "text/pages.h"
#include "text/space.h"

#include <stdio.h>
#include <unistd.h>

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

static engram_status take_pages(engram_reading *reading, engram_buffer *output, engram_error *err)
{
    engram_buffer text = {0};
    size_t n_blank = 0, n_pages = engram_pdf_text_join(output, &text, &n_blank);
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

/* pdftotext reads past what it cannot parse, and still succeeds. */
static void warn_of_damage(const engram_source *source, const engram_buffer *complaint)
{
    const char *line = strstr(engram_buffer_text(complaint), "Syntax Error");
    if (line)
        engram_warn(source->observer, "%s: a damaged PDF, of which text may be missing: %.*s",
                    engram_source_label(source), (int)strcspn(line, "\n"), line);
}

/* The default mode drops every hyphen at a line's end and reads tables by column, and -layout
 * interleaves columns of prose. -raw does neither, but has Hebrew and Arabic lines backwards. */
static engram_status extract(const engram_reading *reading, int fd, engram_filtered *result,
                             engram_error *err)
{
    const char *command[] = {"pdftotext", "-raw", "-enc", "UTF-8", "-eol", "unix", "-", "-", NULL};
    engram_status st = engram_filter_run(reading, command, fd, result, err);
    if (st != ENGRAM_OK || result->failed || !engram_pdf_text_runs_leftwards(&result->output))
        return st;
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
    if (st == ENGRAM_OK) warn_of_damage(reading->source, &result.complaint);
    engram_buffer_free(&result.output);
    engram_buffer_free(&result.complaint);
    return st;
}
