#include "text/formats/prose.h"

#include "base/utf8.h"
#include "text/formats/xml.h"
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
    *prose = (engram_prose){.text = *out,
                            .height = prose->height,
                            .last_height = prose->height,
                            .has_sign = prose->has_sign};
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_alphanumeric(char c)
{
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static bool is_ordinal_ending(const char *text, size_t n)
{
    char word[8];
    while (n > 0 && strchr(".,;:)", text[n - 1])) n--;
    if (n >= sizeof word) return false;
    snprintf(word, sizeof word, "%.*s", (int)n, text);
    return engram_is_among(word, " st nd rd th ST ND RD TH e er re ère ème o a ");
}

/* Whether a superscript would be misread on the line, as 10^6 would, and 1st or Acme® would not. */
static bool needs_caret(char last, const char *text, size_t n)
{
    static const char *const marks[] = {"[", "*", ",", "®", "™", "©", "†", "‡", "°", "º", "ª", "′"};
    for (size_t i = 0; i < ENGRAM_COUNT(marks); i++)
        if (n >= strlen(marks[i]) && memcmp(text, marks[i], strlen(marks[i])) == 0) return false;
    return last != '(' && last != '[' && !(is_digit(last) && is_ordinal_ending(text, n));
}

/* What must come between the text so far and a word that would touch it. */
static const char *joint(const engram_prose *prose, const char *text, size_t n)
{
    if (prose->text.size == 0 || prose->gap != ENGRAM_GAP_NONE || prose->n_bars > 0) return "";
    char last = engram_buffer_text(&prose->text)[prose->text.size - 1];
    if (*prose->mark || engram_is_space(last) || engram_is_space(*text)) return "";
    int rise = prose->height - prose->last_height;
    if (rise > 0 && prose->height > 0) return needs_caret(last, text, n) ? "^" : "";
    if (rise != 0 && is_digit(last) && is_digit(*text))
        return rise < 0 && prose->height < 0 ? "_" : " ";
    bool is_apart = prose->is_apart || (rise != 0 && prose->has_sign);
    return is_apart && (is_alphanumeric(last) || last == ')') &&
                   (is_alphanumeric(*text) || *text == '(')
               ? " "
               : "";
}

void engram_prose_verbatim(engram_prose *prose, const char *text, size_t n)
{
    if (n == 0) return;
    bool shifts = prose->height != prose->last_height;
    if (shifts || prose->is_apart) {
        const char *between = joint(prose, text, n);
        if (*between) engram_buffer_puts(&prose->text, between);
        if (shifts) prose->has_sign = *between == '^' || *between == '_';
    }
    pay(prose);
    engram_buffer_put(&prose->text, text, n);
}

void engram_prose_keep_apart(engram_prose *prose)
{
    prose->is_apart = true;
}

engram_operand engram_prose_start_operand(engram_prose *prose, const char *sign)
{
    size_t n = strlen(sign);
    if (n > 0 && prose->gap == ENGRAM_GAP_SPACE) prose->gap = ENGRAM_GAP_NONE;
    engram_prose_verbatim(prose, sign, n);
    engram_prose_verbatim(prose, "(", 1);
    size_t bracket = prose->text.size - 1;
    return (engram_operand){bracket - n, bracket};
}

static bool is_one_value(const char *text, size_t n)
{
    if (*text == '-') text++, n--;
    size_t n_characters = 0;
    for (size_t i = 0; i < n && n_characters < 2; i++)
        n_characters += ((uint8_t)text[i] & 0xC0) != 0x80;
    return n_characters < 2 || strspn(text, "0123456789.") == n;
}

void engram_prose_end_operand(engram_prose *prose, engram_operand operand)
{
    engram_buffer *out = &prose->text;
    if (out->failed || operand.bracket >= out->size) return;
    char *inside = (char *)out->data + operand.bracket + 1;
    size_t n = out->size - operand.bracket - 1;
    if (n > 0 && *inside == ' ') memmove(inside, inside + 1, n--);
    engram_buffer_truncate(out, operand.bracket + 1 + n);
    if (n == 0) {
        engram_buffer_truncate(out, operand.sign);
    } else if (is_one_value(inside, n)) {
        memmove(inside - 1, inside, n);
        engram_buffer_truncate(out, out->size - 1);
    } else {
        engram_buffer_puts(out, ")");
    }
    engram_prose_keep_apart(prose);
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

void engram_prose_bullet(engram_prose *prose)
{
    engram_prose_end_block(prose, ENGRAM_GAP_LINE);
    snprintf(prose->mark, sizeof prose->mark, "- ");
}

void engram_prose_number(engram_prose *prose, int32_t number)
{
    engram_prose_end_block(prose, ENGRAM_GAP_LINE);
    snprintf(prose->mark, sizeof prose->mark, "%d. ", number);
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
