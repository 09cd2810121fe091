/* Running another program over a file. It is safe beside other threads, and leaves no process. */
#ifndef ENGRAM_TEXT_FORMATS_FILTER_H
#define ENGRAM_TEXT_FORMATS_FILTER_H

#include "text/formats/reading.h"

/* Start from {0}, and release both buffers. */
typedef struct {
    engram_buffer output;
    engram_buffer complaint; /* the end of its standard error */
    bool failed;             /* by its exit status, or a signal */
} engram_filtered;

/* Runs a command from PATH, with the file as its standard input. It is killed if the reading is
 * cancelled, if its output passes the limit, or if it falls silent. ENGRAM_ERR_NOT_FOUND means that
 * it is not installed. */
engram_status engram_filter_run(const engram_reading *reading, const char *const *command, int fd,
                                engram_filtered *out, engram_error *err);

#endif
