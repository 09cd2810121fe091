#include "text/breaks.h"

#include "base/error.h"
#include "base/random.h"
#include "text/space.h"

#include <utf8proc.h>

enum {
    CONTEXT = 32,     /* bytes hashed on each side of a break */
    LONG_WORD = 32,   /* bytes; beyond this, a script without spaces or not a word at all */
    MAX_INDENT = 256, /* a passage must not start with so much white space that it holds no more */
    MAX_TITLE = 3,    /* letters in "Mr", "Mrs" or an initial */
    ZERO_WIDTH_JOINER = 0x200D
};

static bool is_upper(int32_t c)
{
    return c >= 'A' && c <= 'Z';
}

static bool is_lower(int32_t c)
{
    return c >= 'a' && c <= 'z';
}

/* ---- Sentences ------------------------------------------------------------------------------ */

/* These need no space after them: 。 ！ ？ ｡ and the stops of Devanagari, Arabic and Urdu. */
static bool is_wide_stop(int32_t c)
{
    return c == 0x3002 || c == 0xFF01 || c == 0xFF1F || c == 0xFF61 || c == 0x964 || c == 0x61F ||
           c == 0x6D4;
}

/* What may stand between a full stop and the next sentence. */
static bool is_closer(int32_t c)
{
    if (c < 0x80) return c == '"' || c == '\'' || c == ')' || c == ']' || c == '*' || c == '_';
    utf8proc_category_t category = utf8proc_category(c);
    return category == UTF8PROC_CATEGORY_PE || category == UTF8PROC_CATEGORY_PF;
}

static bool ends_sentence(const engram_breaks *breaks, int32_t c)
{
    if (c >= 0x80) return is_wide_stop(c);
    if (c != '.') return c == '!' || c == '?';
    return breaks->at - breaks->word > MAX_TITLE || !is_upper(breaks->text[breaks->word]);
}

static bool starts_sentence(const engram_breaks *breaks, int32_t c)
{
    return breaks->sentence_ender != 0 && !is_lower(c);
}

/* ---- Kinds of break ------------------------------------------------------------------------- */

static bool is_heading(engram_line line)
{
    return line.kind == ENGRAM_LINE_HEADING || line.kind == ENGRAM_LINE_REMARK;
}

/* Lines of code and data end in digits or punctuation; wrapped prose ends in a word or a comma. */
static bool ends_wrapped_line(int32_t c)
{
    return c >= 0x80 || is_lower(c) || is_upper(c) || c == ',' || c == '.' || c == '-';
}

static engram_break break_before_line(const engram_breaks *breaks, engram_line line)
{
    if (line.indent > MAX_INDENT) return ENGRAM_BREAK_FORCED;
    /* A long block of comments has to be cut somewhere. */
    if (is_heading(breaks->line)) return is_heading(line) ? ENGRAM_BREAK_WRAP : ENGRAM_BREAK_FORCED;
    if (line.kind == ENGRAM_LINE_HEADING)
        return (engram_break)(ENGRAM_BREAK_HEADING + ENGRAM_DEEPEST_HEADING - line.level);
    if (line.kind == ENGRAM_LINE_REMARK) return ENGRAM_BREAK_REMARK;

    if (breaks->after_blank_line) {
        bool inner = line.indent > 0 || line.kind == ENGRAM_LINE_FENCED;
        return inner ? ENGRAM_BREAK_INNER_PARAGRAPH : ENGRAM_BREAK_PARAGRAPH;
    }
    bool wrapped = breaks->sentence_ender == 0 && ends_wrapped_line(breaks->last);
    return wrapped ? ENGRAM_BREAK_WRAP : ENGRAM_BREAK_LINE;
}

static bool clings_to_previous(const engram_breaks *breaks, int32_t c)
{
    if (c < 0x80) return false;
    int kind = utf8proc_get_property(c)->boundclass;
    return kind == UTF8PROC_BOUNDCLASS_EXTEND || kind == UTF8PROC_BOUNDCLASS_SPACINGMARK ||
           c == ZERO_WIDTH_JOINER || breaks->last == ZERO_WIDTH_JOINER;
}

static engram_break break_within_word(const engram_breaks *breaks, int32_t c)
{
    if (breaks->sentence_ender >= 0x80 && !is_closer(c) && !is_wide_stop(c))
        return ENGRAM_BREAK_SENTENCE;
    if (breaks->at - breaks->word < LONG_WORD || clings_to_previous(breaks, c))
        return ENGRAM_BREAK_FORCED;
    return ENGRAM_BREAK_CHARACTER;
}

static engram_break break_before_word(const engram_breaks *breaks, int32_t c)
{
    if (is_heading(breaks->line)) return ENGRAM_BREAK_FORCED;
    return starts_sentence(breaks, c) ? ENGRAM_BREAK_SENTENCE : ENGRAM_BREAK_WORD;
}

/* ---- The scan ------------------------------------------------------------------------------- */

static engram_break pass_line_start(engram_breaks *breaks)
{
    engram_line line =
        engram_markup_next(&breaks->markup, breaks->text + breaks->at, breaks->text + breaks->size);
    if (line.kind == ENGRAM_LINE_BLANK) {
        breaks->after_blank_line = true;
        return ENGRAM_BREAK_FORCED;
    }
    engram_break kind = break_before_line(breaks, line);
    breaks->line = line;
    breaks->after_blank_line = false;
    breaks->sentence_ender = 0;
    return kind;
}

static engram_break pass_character(engram_breaks *breaks, int32_t c, bool after_space)
{
    if (engram_is_space(c)) return ENGRAM_BREAK_FORCED;
    engram_break kind = after_space ? break_before_word(breaks, c) : break_within_word(breaks, c);
    if (after_space) breaks->word = breaks->at;
    if (ends_sentence(breaks, c))
        breaks->sentence_ender = c;
    else if (breaks->sentence_ender != 0 && (after_space || !is_closer(c)))
        breaks->sentence_ender = 0;
    breaks->last = c;
    return kind;
}

static engram_break pass_byte(engram_breaks *breaks)
{
    const uint8_t *here = (const uint8_t *)breaks->text + breaks->at;
    int32_t c = *here, before = breaks->at > 0 ? here[-1] : '\n';
    if ((c & 0xC0) == 0x80) return ENGRAM_BREAK_NEVER;
    if (c >= 0x80) utf8proc_iterate(here, (utf8proc_ssize_t)(breaks->size - breaks->at), &c);

    engram_break of_line = before == '\n' ? pass_line_start(breaks) : ENGRAM_BREAK_NEVER;
    engram_break of_character = pass_character(breaks, c, engram_is_space(before));
    return before == '\n' ? of_line : of_character;
}

/* 24 bits. Both sides count, since the lines of a log or a table may all start alike. Changing this
 * moves most cuts, and so has the model read every document that is added again. */
static uint32_t hash_around(const engram_breaks *breaks)
{
    uint64_t words[CONTEXT / sizeof(uint64_t) * 2], hash = 0;
    if (breaks->at < CONTEXT || breaks->size - breaks->at < CONTEXT) return 0;
    memcpy(words, breaks->text + breaks->at - CONTEXT, sizeof words);
    for (size_t i = 0; i < ENGRAM_COUNT(words); i++)
        hash = (hash ^ hash >> 32 ^ words[i]) * 0x9E3779B97F4A7C15;
    return (uint32_t)(engram_random(&hash) >> 40);
}

void engram_breaks_rank(engram_breaks *breaks, size_t end, engram_rank *ring, size_t n_ring)
{
    for (; breaks->at < end; breaks->at++) {
        engram_break kind = pass_byte(breaks);
        uint32_t hash = kind > ENGRAM_BREAK_FORCED ? hash_around(breaks) : 0;
        ring[breaks->at & (n_ring - 1)] = engram_lowest_rank(kind) | hash;
    }
}
