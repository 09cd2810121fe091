/* What a question is about, and what kind of answer it wants. */
#ifndef ENGRAM_TEXT_GIST_H
#define ENGRAM_TEXT_GIST_H

#include "base/buffer.h"

/* As English words show it. */
typedef enum {
    ENGRAM_WANTS_ANYTHING,
    ENGRAM_WANTS_PERSON,
    ENGRAM_WANTS_TIME,
    ENGRAM_WANTS_PLACE,
    ENGRAM_WANTS_REASON,
    ENGRAM_WANTS_AMOUNT,
    ENGRAM_WANTS_MANNER
} engram_wants;

/* Appends the terms of engram_terms_of_query(), but for those that only frame a question, such as
 * "please tell me". All are kept if there would be none. */
engram_status engram_gist_of(const char *question, engram_buffer *terms, engram_wants *wants,
                             engram_error *err);

#endif
