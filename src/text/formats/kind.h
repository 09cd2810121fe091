/* Telling an input's format from its name and its first bytes. */
#ifndef ENGRAM_TEXT_FORMATS_KIND_H
#define ENGRAM_TEXT_FORMATS_KIND_H

#include <stddef.h>

typedef enum {
    ENGRAM_KIND_UNKNOWN, /* there is no extension */
    ENGRAM_KIND_PLAIN,
    ENGRAM_KIND_JSON_LINES,
    ENGRAM_KIND_JSON,
    ENGRAM_KIND_TABLE,
    ENGRAM_KIND_HTML,
    ENGRAM_KIND_PDF,
    ENGRAM_KIND_ZIP,   /* DOCX or EPUB */
    ENGRAM_KIND_LOCKED /* named like DOCX, but in the container that Word encrypts into */
} engram_file_kind;

/* By the extension, in any case. The name may be NULL. */
engram_file_kind engram_kind_of_name(const char *name);

/* A signature outranks the name. An input without one is never ENGRAM_KIND_PDF or _ZIP. */
engram_file_kind engram_kind_of_input(const char *name, const char *head, size_t n);

#endif
