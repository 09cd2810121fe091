/* Recognising how a tokenizer cuts text into words. GGUF cannot describe that: it can only name one
 * of the ways that llama.cpp has built in, and the wrong name gives wrong tokens without an error.
 */
#ifndef ENGRAM_MODEL_FETCH_PRETOKENIZER_H
#define ENGRAM_MODEL_FETCH_PRETOKENIZER_H

#include "base/error.h"

#include <jansson.h>

/* Sets *name to llama.cpp's name for the scheme in tokenizer.json. The string is static. */
engram_status engram_pretokenizer_identify(const json_t *tokenizer, const char **name,
                                           engram_error *err);

#endif
