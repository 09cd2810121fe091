/* A file for the formats that cannot be read from front to back. */
#ifndef ENGRAM_TEXT_FORMATS_SEEKABLE_H
#define ENGRAM_TEXT_FORMATS_SEEKABLE_H

#include "text/formats/reading.h"

/* Gives all of the source, of which `head` has been read already, as a regular file at its start.
 * *fd is the source's own, or else a nameless temporary copy, which the caller closes. */
engram_status engram_make_seekable(const engram_reading *reading, const engram_buffer *head,
                                   int *fd, engram_error *err);

#endif
