/* JSON that is stored as text, where an escape would hide a word from search. */
#ifndef ENGRAM_TEXT_FORMATS_ESCAPES_H
#define ENGRAM_TEXT_FORMATS_ESCAPES_H

#include "base/buffer.h"

/* In the strings of a text that need not be valid JSON, writes out each \u escape that JSON does
 * not need, and puts a space between a word and a \n, \r or \t before it. Check json->failed. */
void engram_open_escapes(engram_buffer *json);

#endif
