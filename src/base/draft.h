/* A file that the user names, written a piece at a time. It takes its place whole or not at all. */
#ifndef ENGRAM_BASE_DRAFT_H
#define ENGRAM_BASE_DRAFT_H

#include "base/buffer.h"

#include <sys/types.h>

typedef struct {
    const char *name; /* as it was given, and borrowed */
    int fd;           /* of a temporary file beside the target */
    char *target, *temporary;
} engram_draft;

/* Follows a link, and keeps the file's permissions, or gives a new one `mode`, less the umask. End
 * *out, even on failure. */
engram_status engram_draft_start(const char *path, mode_t mode, engram_draft *out,
                                 engram_error *err);

engram_status engram_draft_put(engram_draft *draft, const void *bytes, size_t n, engram_error *err);

/* Puts the file in place, durably, if `outcome` is ENGRAM_OK, and otherwise leaves nothing behind.
 * Returns the first failure. */
engram_status engram_draft_end(engram_draft *draft, engram_status outcome, engram_error *err);

/* All three at once. */
engram_status engram_draft_write(const char *path, const engram_buffer *bytes, mode_t mode,
                                 engram_error *err);

/* Finds out, before long work, whether the file could be written. It leaves nothing behind. */
engram_status engram_draft_check(const char *path, engram_error *err);

#endif
