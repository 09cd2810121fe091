/* From a model's tokens back to the words that they spell. */
#ifndef ENGRAM_MEMORY_WORDING_H
#define ENGRAM_MEMORY_WORDING_H

#include "model/context.h"

enum { ENGRAM_MAX_WORD = 48 }; /* bytes; the rest of a longer one is cut off */

typedef struct {
    size_t first, end;              /* its tokens */
    char text[ENGRAM_MAX_WORD + 1]; /* empty for punctuation and white space */
} engram_word;

/* Appends an engram_word for each run of tokens that belong together. Where a script has no spaces,
 * that is each token, or each character if it takes several. */
engram_status engram_words_of(const engram_model *model, engram_run tokens, engram_buffer *words,
                              engram_error *err);

#endif
