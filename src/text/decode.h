/* Text in the one form that Engram stores and compares: UTF-8, NFC, LF line ends, no NUL.
 *
 * Both functions need little memory beyond the result, and leave out's text as it was if they fail.
 */
#ifndef ENGRAM_TEXT_DECODE_H
#define ENGRAM_TEXT_DECODE_H

#include "base/buffer.h"

/* Appends the bytes' text to out, without a byte order mark. They may be UTF-8, UTF-16, UTF-32 or
 * Windows-1252. Binary data is ENGRAM_ERR_UNSUPPORTED. Damaged text, and text in another encoding,
 * is ENGRAM_ERR_INVALID, with the line and the remedy. */
engram_status engram_text_decode(const void *bytes, size_t n, engram_buffer *out,
                                 engram_error *err);

/* The same for a string that must be UTF-8 already, without NUL; ENGRAM_ERR_INVALID otherwise. */
engram_status engram_text_normalise(const char *text, size_t n, engram_buffer *out,
                                    engram_error *err);

#endif
