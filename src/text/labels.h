/* Terms by which a query and a document's metadata can meet. They are those of text/terms.h, with
 * dates brought to one spelling: "Aug 5th", "5 August" and "2023-08-05" all give "aug" and "5". */
#ifndef ENGRAM_TEXT_LABELS_H
#define ENGRAM_TEXT_LABELS_H

#include "text/terms.h"

/* Returns false if out of memory. `text` ends in a NUL. */
bool engram_labels_each(const char *text, engram_term_fn *visit, void *user);

#endif
