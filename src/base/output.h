/* A file that the user names, which is written at the end of long work. */
#ifndef ENGRAM_BASE_OUTPUT_H
#define ENGRAM_BASE_OUTPUT_H

#include "base/buffer.h"

#include <sys/types.h>

/* Finds out now whether the file could be written, and leaves nothing behind. */
engram_status engram_output_check(const char *path, engram_error *err);

/* A crash leaves the old file or the new. Unlike engram_file_replace(), this follows a link, and
 * keeps the file's permissions, or gives a new one `mode`, less the umask. */
engram_status engram_output_write(const char *path, const engram_buffer *bytes, mode_t mode,
                                  engram_error *err);

#endif
