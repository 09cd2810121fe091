/* libxml2, loaded when a document first needs it. Linking it would load ICU into every process,
 * and put ICU's 30 MB of data into the wheel. */
#ifndef ENGRAM_TEXT_FORMATS_LIBXML_H
#define ENGRAM_TEXT_FORMATS_LIBXML_H

#include "base/error.h"

#include <libxml/HTMLparser.h>

/* clang-format off */
#define ENGRAM_LIBXML_FUNCTIONS(X)                                                                 \
    X(xmlInitParser) X(xmlNewParserCtxt) X(xmlCtxtReadMemory) X(xmlStopParser)                     \
    X(xmlFreeParserCtxt) X(xmlFreeDoc) X(htmlNewParserCtxt) X(htmlCtxtReadMemory)     \
    X(xmlCtxtGetLastError)
/* clang-format on */

typedef struct {
#define ENGRAM_LIBXML_MEMBER(name) __typeof__(name) *(name);
    ENGRAM_LIBXML_FUNCTIONS(ENGRAM_LIBXML_MEMBER)
} engram_libxml;

/* *out lasts for the life of the process. Thread-safe. */
engram_status engram_libxml_load(const engram_libxml **out, engram_error *err);

#endif
