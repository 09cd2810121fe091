/* Files that have changed since they were added. */
#ifndef ENGRAM_MEMORY_STALE_H
#define ENGRAM_MEMORY_STALE_H

#include "memory/handle.h"
#include "store/documents.h"

/* Warns if the document is a whole file, and adding that again would change it. A file that is gone
 * or cannot be read is no news: keeping its text is what the store is for. */
void engram_warn_if_stale(engram *memory, const engram_stored_document *document);

#endif
