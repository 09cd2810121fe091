/* Lines of text from a descriptor, each as soon as it has come, so that a program at the other end
 * of a pipe can wait for an answer. */
#ifndef ENGRAM_OPS_LINES_H
#define ENGRAM_OPS_LINES_H

#include "base/buffer.h"

/* Start from {.fd}. */
typedef struct {
    int fd;
    size_t number; /* of the last line that was asked for, from 1 */
    engram_buffer bytes, text;
    size_t next; /* in `text` */
    bool drained;
} engram_lines;

/* Replaces `line` with the next, decoded as a file would be and without its end. Sets *ended, and
 * leaves the line empty, if there is none. */
engram_status engram_lines_next(engram_lines *lines, engram_buffer *line, bool *ended,
                                engram_error *err);

void engram_lines_free(engram_lines *lines);

#endif
