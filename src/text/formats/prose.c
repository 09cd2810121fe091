#include "text/formats/prose.h"

#include "base/utf8.h"
#include "text/markup.h"
#include "text/space.h"

#include <stdio.h>

enum { MAX_TITLE = 200 };

static void pay(engram_prose *prose)
{
    static const char *const gaps[] = {"", " ", "\n", "\n\n"};
    engram_buffer *out = &prose->text;
    if (prose->n_bars > 0 && prose->gap == ENGRAM_GAP_NONE) prose->gap = ENGRAM_GAP_SPACE;
    if (out->size > 0 && prose->gap != ENGRAM_GAP_NONE) engram_buffer_puts(out, gaps[prose->gap]);
    for (; prose->n_bars > 0; prose->n_bars--) engram_buffer_puts(out, "| ");
    if (*prose->mark) engram_buffer_puts(out, prose->mark);
    *prose = (engram_prose){.text = *out};
}

void engram_prose_verbatim(engram_prose *prose, const char *text, size_t n)
{
    if (n == 0) return;
    pay(prose);
    engram_buffer_put(&prose->text, text, n);
}

/* The size of a space, a no-break space or a soft hyphen at the start of the text, or else 0. */
static size_t blank_size(const char *text, size_t n)
{
    if (engram_is_space(text[0])) return 1;
    return n > 1 && text[0] == '\xC2' && (text[1] == '\xA0' || text[1] == '\xAD') ? 2 : 0;
}

void engram_prose_words(engram_prose *prose, const char *text, size_t n)
{
    size_t word = 0;
    for (size_t at = 0; at < n; at++) {
        size_t blank = blank_size(text + at, n - at);
        if (blank == 0) continue;
        engram_prose_verbatim(prose, text + word, at - word);
        at += blank - 1;
        if (text[at] != '\xAD') engram_prose_gap(prose, ENGRAM_GAP_SPACE);
        word = at + 1;
    }
    engram_prose_verbatim(prose, text + word, n - word);
}

void engram_prose_gap(engram_prose *prose, engram_gap gap)
{
    /* A cell or an item may hold paragraphs, and the first of them needs no line of its own. */
    if (gap > prose->gap && !prose->in_empty_cell && !*prose->mark) prose->gap = gap;
}

void engram_prose_line_break(engram_prose *prose)
{
    engram_prose_gap(prose, prose->gap < ENGRAM_GAP_LINE ? ENGRAM_GAP_LINE : ENGRAM_GAP_PARAGRAPH);
}

void engram_prose_heading(engram_prose *prose, unsigned level)
{
    engram_prose_end_block(prose, ENGRAM_GAP_PARAGRAPH);
    int n_signs = level < ENGRAM_DEEPEST_HEADING ? (int)level : ENGRAM_DEEPEST_HEADING;
    snprintf(prose->mark, sizeof prose->mark, "%.*s ", n_signs, "######");
}

void engram_prose_item(engram_prose *prose, unsigned number)
{
    engram_prose_end_block(prose, ENGRAM_GAP_LINE);
    if (number > 0)
        snprintf(prose->mark, sizeof prose->mark, "%u. ", number);
    else
        snprintf(prose->mark, sizeof prose->mark, "- ");
}

void engram_prose_end_block(engram_prose *prose, engram_gap gap)
{
    *prose->mark = '\0';
    engram_prose_gap(prose, gap);
}

void engram_prose_start_cell(engram_prose *prose)
{
    prose->in_empty_cell = true;
}

void engram_prose_end_cell(engram_prose *prose)
{
    if (!prose->in_empty_cell) prose->gap = ENGRAM_GAP_NONE;
    prose->in_empty_cell = false;
    prose->n_bars++;
}

void engram_prose_end_row(engram_prose *prose)
{
    prose->n_bars = 0;
    engram_prose_end_block(prose, ENGRAM_GAP_LINE);
}

static void put_stop(engram_prose *prose, const char *stop)
{
    engram_buffer_puts(&prose->text, stop);
    prose->gap = ENGRAM_GAP_SPACE;
}

void engram_prose_field(engram_prose *prose, size_t index, const char *name, size_t name_size,
                        const char *value)
{
    if (index > 0) put_stop(prose, ";");
    size_t before = prose->text.size;
    engram_prose_words(prose, name, name_size);
    if (prose->text.size > before) put_stop(prose, ":");
    engram_prose_words(prose, value, strlen(value));
}

void engram_prose_finish(engram_prose *prose)
{
    if (prose->text.size > 0) engram_buffer_puts(&prose->text, "\n");
}

void engram_prose_shorten(engram_prose *prose)
{
    if (prose->text.size > MAX_TITLE)
        engram_buffer_truncate(&prose->text, engram_utf8_whole(prose->text.data, MAX_TITLE));
}
