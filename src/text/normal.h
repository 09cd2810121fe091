/* Line ends and Unicode composition, in place, for a text that arrives in pieces. */
#ifndef ENGRAM_TEXT_NORMAL_H
#define ENGRAM_TEXT_NORMAL_H

#include "base/buffer.h"

/* Turns CRLF and CR into LF, from offset `from` on. *after_cr starts false, and carries a CRLF from
 * one piece to the next. */
void engram_unify_line_ends(engram_buffer *text, size_t from, bool *after_cr);

/* Puts the valid UTF-8 from offset `from` on into NFC, and returns where to resume: unless this is
 * the `last` piece, the final character waits for marks that may follow. Check text->failed. */
size_t engram_compose(engram_buffer *text, size_t from, bool last);

#endif
