/* XML and HTML as a stream of elements and text. No tree is built, no entity that a document
 * declares is expanded, and nothing that it refers to is opened. */
#ifndef ENGRAM_TEXT_FORMATS_XML_H
#define ENGRAM_TEXT_FORMATS_XML_H

#include "base/observer.h"

enum { ENGRAM_XML_MAX_DEPTH = 256 };

typedef struct {
    const char *name; /* without a namespace's prefix; in HTML, in lower case */
    const char *const *attributes;
} engram_element;

/* The functions borrow what they are given, and any may be NULL. */
typedef struct {
    bool (*start)(const engram_element *element, void *user); /* false passes over the element */
    void (*end)(const char *name, void *user);
    void (*text)(const char *text, size_t n, void *user); /* whole characters */
} engram_xml_handler;

/* Both take UTF-8, whatever it declares. XML must be well-formed; any text is HTML. */
engram_status engram_xml_parse(const char *text, size_t n, const engram_xml_handler *handler,
                               void *user, const engram_observer *observer, engram_error *err);
engram_status engram_html_parse(const char *text, size_t n, const engram_xml_handler *handler,
                                void *user, const engram_observer *observer, engram_error *err);

/* An attribute's value, by its name without a prefix; "" if there is none. */
const char *engram_element_get(const engram_element *element, const char *name);
bool engram_element_has(const engram_element *element, const char *name);

#endif
