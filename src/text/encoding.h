/* Encodings that a user or a page names. */
#ifndef ENGRAM_TEXT_ENCODING_H
#define ENGRAM_TEXT_ENCODING_H

#include "base/error.h"
#include "text/sniff.h"

/* *out may borrow the name. ENGRAM_ERR_INVALID if iconv has no such encoding. */
engram_status engram_encoding_find(const char *name, engram_encoding *out, engram_error *err);

#endif
