/* The little Markdown that matters to cutting a text: headings and code fences. */
#ifndef ENGRAM_TEXT_MARKUP_H
#define ENGRAM_TEXT_MARKUP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { ENGRAM_DEEPEST_HEADING = 6 };

typedef enum {
    ENGRAM_LINE_BLANK,
    ENGRAM_LINE_TEXT,
    ENGRAM_LINE_FENCED,
    ENGRAM_LINE_REMARK, /* "# words" right above text: a comment as likely as a heading */
    ENGRAM_LINE_HEADING /* or its underline */
} engram_line_kind;

typedef struct {
    engram_line_kind kind;
    size_t indent; /* in bytes */
    size_t level;  /* of a heading, from 1 */
} engram_line;

/* What earlier lines mean for the next one. Start from {0}. */
typedef struct {
    char fence; /* '`' or '~' inside a fence */
    size_t fence_length;
    bool in_paragraph, expect_underline;
} engram_markup;

/* Classifies the line that starts at `line`, in a text that stops at `end`. Call it for each line
 * in turn. */
engram_line engram_markup_next(engram_markup *markup, const char *line, const char *end);

#endif
