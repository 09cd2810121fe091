/* Cutting a text into passages, which tile it exactly and split no character.
 *
 * A cut depends only on the text near it, so an edit changes the passages around it and leaves the
 * rest, with all that the model made from them. Takes linear time and allocates nothing. */
#ifndef ENGRAM_TEXT_PASSAGE_H
#define ENGRAM_TEXT_PASSAGE_H

#include "text/breaks.h"

enum { ENGRAM_PASSAGE_MAX_BYTES = 1400, ENGRAM_SPLITTER_WINDOW = 4096 };

typedef struct {
    const char *text; /* points into the splitter's text, so no NUL ends it */
    size_t size;
    uint64_t first_line, last_line; /* of its non-blank content, from 1 */
} engram_passage;

/* The fields are private. There is nothing to release. */
typedef struct {
    const char *text;
    size_t size;
    size_t start;    /* of the next passage */
    size_t last_cut; /* a later cut would leave only white space */
    uint64_t line;   /* at `start` */
    engram_breaks breaks;
    engram_rank ranks[ENGRAM_SPLITTER_WINDOW]; /* a ring, of the offsets from `start` on */
} engram_splitter;

/* Borrows the text, which must be valid UTF-8. */
engram_splitter engram_splitter_start(const char *text, size_t size);

/* False when no text is left. */
bool engram_splitter_next(engram_splitter *splitter, engram_passage *out);

#endif
