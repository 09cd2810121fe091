/* A web page's text, as a reader without scripts or styles would see it. */
#ifndef ENGRAM_TEXT_FORMATS_HTML_H
#define ENGRAM_TEXT_FORMATS_HTML_H

#include "base/observer.h"
#include "text/formats/prose.h"

enum { ENGRAM_CHARSET_SIZE = 40 };

/* Appends to the body, and to the title unless that is NULL. Spoils the HTML. */
engram_status engram_html_render(engram_buffer *html, engram_prose *body, engram_prose *title,
                                 const engram_observer *observer, engram_error *err);

/* Whether the text starts as only a page does. */
bool engram_html_detect(const char *text, size_t n);

/* Copies out the encoding that a page's first bytes declare. False if they declare none, or one of
 * those that detection tells apart better than authors do. */
bool engram_html_charset(const char *head, char out[ENGRAM_CHARSET_SIZE]);

#endif
