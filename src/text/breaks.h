/* How good a place each offset of a text is for a cut. */
#ifndef ENGRAM_TEXT_BREAKS_H
#define ENGRAM_TEXT_BREAKS_H

#include "text/markup.h"

/* What a cut would fall before, worst first. */
typedef enum {
    ENGRAM_BREAK_NEVER,     /* the rest of a character */
    ENGRAM_BREAK_FORCED,    /* white space, the rest of a word, or the text under a heading */
    ENGRAM_BREAK_CHARACTER, /* the rest of a long stretch without spaces */
    ENGRAM_BREAK_WORD,
    ENGRAM_BREAK_WRAP, /* a line that carries on a sentence */
    ENGRAM_BREAK_SENTENCE,
    ENGRAM_BREAK_LINE,
    ENGRAM_BREAK_INNER_PARAGRAPH, /* an indented or fenced one */
    ENGRAM_BREAK_PARAGRAPH,
    ENGRAM_BREAK_REMARK, /* a line that is either a heading or a comment */
    ENGRAM_BREAK_HEADING /* of the deepest level; each level above adds one */
} engram_break;

/* Higher is better. The top byte is the kind of break. The rest is a hash of the text around it,
 * which orders breaks of one kind in the same way wherever that text moves. */
typedef uint32_t engram_rank;

static inline engram_rank engram_lowest_rank(engram_break kind)
{
    return (engram_rank)kind << 24;
}

/* Start with text and size set, and the rest zero. */
typedef struct {
    const char *text;
    size_t size;
    size_t at; /* the next offset to be ranked */

    engram_markup markup;
    engram_line line; /* the last one that is not blank */
    bool after_blank_line;
    size_t word;            /* where the last word starts */
    int32_t last;           /* the last character that is not white space */
    int32_t sentence_ender; /* the full stop or the like, if no new sentence has begun since */
} engram_breaks;

/* Ranks the offsets from `at` up to `end`, each into ring[offset % n_ring]. n_ring must be a power
 * of two. */
void engram_breaks_rank(engram_breaks *breaks, size_t end, engram_rank *ring, size_t n_ring);

#endif
