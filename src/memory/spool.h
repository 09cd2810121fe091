/* Reading a stream to its end before any of it is stored, so that a slow pipe holds up no writer.
 */
#ifndef ENGRAM_MEMORY_SPOOL_H
#define ENGRAM_MEMORY_SPOOL_H

#include "memory/ingest.h"

/* As engram_source_read() for a stream, with engram_ingest_document() as the visitor. Rows wait in
 * memory, and beyond a few MiB in a nameless temporary file. */
engram_status engram_ingest_stream(engram_ingest *ingest, const engram_source *source,
                                   engram_error *err);

#endif
