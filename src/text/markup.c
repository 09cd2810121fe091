#include "text/markup.h"

#include "text/space.h"

enum {
    MIN_RULE = 3,     /* characters in a fence or an underline */
    MAX_HEADING = 200 /* bytes; a longer line is prose or data, however it starts */
};

/* A line without the white space around it. */
typedef struct {
    const char *text;
    size_t size, indent;
    size_t run; /* how many times the first character stands at the start */
    const char *next_line;
} trimmed;

static trimmed trim(const char *line, const char *end)
{
    size_t length = engram_line_length(line, (size_t)(end - line));
    size_t indent = engram_space_span(line, length);
    trimmed t = {line + indent, engram_space_trim(line + indent, length - indent), indent, 0,
                 line + length < end ? line + length + 1 : end};
    while (t.run < t.size && t.text[t.run] == t.text[0]) t.run++;
    return t;
}

static bool opens_fence(const trimmed *line)
{
    if (line->run < MIN_RULE) return false;
    if (line->text[0] != '`') return line->text[0] == '~';
    return !memchr(line->text + line->run, '`', line->size - line->run); /* or it is inline code */
}

static bool closes_fence(const engram_markup *markup, const trimmed *line)
{
    return line->text[0] == markup->fence && line->run == line->size &&
           line->run >= markup->fence_length;
}

/* The level of a heading such as "## Title", or 0. */
static size_t hash_level(const trimmed *line)
{
    bool is_heading = line->text[0] == '#' && line->run <= ENGRAM_DEEPEST_HEADING &&
                      line->run < line->size && engram_is_space(line->text[line->run]);
    return is_heading ? line->run : 0;
}

/* The level that this line gives to a heading above it, or 0. */
static size_t underline_level(const trimmed *line)
{
    if (line->run < MIN_RULE || line->run < line->size) return 0;
    if (line->text[0] == '=') return 1;
    return line->text[0] == '-' ? 2 : 0;
}

static engram_line heading_or_text(engram_markup *markup, const trimmed *line, const char *end)
{
    engram_line text = {ENGRAM_LINE_TEXT, line->indent, 0};
    if (line->indent > 0 || line->size > MAX_HEADING) return text;
    size_t level = hash_level(line);
    if (level == 0 && markup->in_paragraph) return text;

    trimmed below = trim(line->next_line, end);
    bool above_text = below.size > 0 && hash_level(&below) <= 1;
    if (level == 1 && above_text) return (engram_line){ENGRAM_LINE_REMARK, 0, level};
    if (level == 0) {
        level = underline_level(&below);
        markup->expect_underline = level > 0;
    }
    return level > 0 ? (engram_line){ENGRAM_LINE_HEADING, 0, level} : text;
}

static engram_line classify(engram_markup *markup, const trimmed *line, const char *end)
{
    if (line->size == 0) return (engram_line){ENGRAM_LINE_BLANK, line->indent, 0};
    if (markup->expect_underline) {
        markup->expect_underline = false;
        return (engram_line){ENGRAM_LINE_HEADING, line->indent, underline_level(line)};
    }
    if (markup->fence) {
        if (closes_fence(markup, line)) markup->fence = '\0';
        return (engram_line){ENGRAM_LINE_FENCED, line->indent, 0};
    }
    if (!opens_fence(line)) return heading_or_text(markup, line, end);
    markup->fence = line->text[0];
    markup->fence_length = line->run;
    return (engram_line){ENGRAM_LINE_TEXT, line->indent, 0};
}

engram_line engram_markup_next(engram_markup *markup, const char *line, const char *end)
{
    trimmed content = trim(line, end);
    engram_line found = classify(markup, &content, end);
    markup->in_paragraph = found.kind == ENGRAM_LINE_TEXT;
    return found;
}
