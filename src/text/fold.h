/* What a character is to a word, and the form in which words are compared. */
#ifndef ENGRAM_TEXT_FOLD_H
#define ENGRAM_TEXT_FOLD_H

#include "base/buffer.h"

typedef enum {
    ENGRAM_CHAR_BREAK,      /* no part of a word; also an ill-formed byte, and the end */
    ENGRAM_CHAR_MARK,       /* belongs to the character before it */
    ENGRAM_CHAR_UNDERSCORE, /* or the non-joiner, which Persian puts before a suffix */
    ENGRAM_CHAR_LOWER,
    ENGRAM_CHAR_UPPER,
    ENGRAM_CHAR_CASELESS, /* digits too */

    /* Of scripts that do not put spaces between words, or between a word and its particles. */
    ENGRAM_CHAR_SOUND, /* kana, Thai and the like */
    ENGRAM_CHAR_SENSE  /* Han and Hangul, where one can be a word */
} engram_char_kind;

typedef struct {
    int32_t code;
    engram_char_kind kind;
    const char *next;
} engram_char;

engram_char engram_char_at(const char *at, const char *end);

/* Appends a character without case, accent or stylistic form: perhaps as nothing, or as several.
 * The only ASCII that this yields is lower-case letters and digits. */
void engram_char_fold(int32_t code, engram_buffer *out);

#endif
