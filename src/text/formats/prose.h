/* Writing a marked-up document as plain text, with as much Markdown as guides the cutting of
 * passages. Space and marks wait for the next word, so an empty element leaves no trace. */
#ifndef ENGRAM_TEXT_FORMATS_PROSE_H
#define ENGRAM_TEXT_FORMATS_PROSE_H

#include "base/buffer.h"

typedef enum {
    ENGRAM_GAP_NONE,
    ENGRAM_GAP_SPACE,
    ENGRAM_GAP_LINE,
    ENGRAM_GAP_PARAGRAPH
} engram_gap;

/* Start from {0}, and release `text`. */
typedef struct {
    engram_buffer text;

    /* What is owed before the next word. */
    engram_gap gap;
    size_t n_bars; /* one for each cell that has ended */
    char mark[16];
    bool in_empty_cell;
    bool is_apart; /* a space, if letters or digits would otherwise meet */

    int height;      /* of the next word: above 0 in a superscript, and below in a subscript */
    int last_height; /* of the last one */
    bool has_sign;   /* the last change of height was written, as ^ or _ */
} engram_prose;

/* Where a part of an equation starts in the text. */
typedef struct {
    size_t sign, bracket;
} engram_operand;

/* Appends whole characters, with each run of white space as one space. */
void engram_prose_words(engram_prose *prose, const char *text, size_t n);

/* Appends them as they are. */
void engram_prose_verbatim(engram_prose *prose, const char *text, size_t n);

/* Gaps that meet make one, the widest. */
void engram_prose_gap(engram_prose *prose, engram_gap gap);

/* Owes a space only if letters or digits would otherwise meet. */
void engram_prose_keep_apart(engram_prose *prose);

/* A part of an equation follows its sign, such as "/", in brackets unless it is one number or
 * character. An empty one loses its sign. */
engram_operand engram_prose_start_operand(engram_prose *prose, const char *sign);
void engram_prose_end_operand(engram_prose *prose, engram_operand operand);

/* Two line breaks in a row part paragraphs. */
void engram_prose_line_break(engram_prose *prose);

/* These mark the next word, unless the block ends first. */
void engram_prose_heading(engram_prose *prose, unsigned level);
void engram_prose_bullet(engram_prose *prose);
void engram_prose_number(engram_prose *prose, int32_t number);
void engram_prose_end_block(engram_prose *prose, engram_gap gap);

/* A table's row is a line, with bars between its cells. */
void engram_prose_start_cell(engram_prose *prose);
void engram_prose_end_cell(engram_prose *prose);
void engram_prose_end_row(engram_prose *prose);

/* Appends "NAME: VALUE", or without a name just the value, after `index` others on its line. */
void engram_prose_field(engram_prose *prose, size_t index, const char *name, size_t name_size,
                        const char *value);

/* Ends the last line. */
void engram_prose_finish(engram_prose *prose);

/* Makes the text fit for a title, which the model reads again with every passage. */
void engram_prose_shorten(engram_prose *prose);

#endif
