/* The folders to which a server's clients are confined. */
#ifndef ENGRAM_BASE_FENCE_H
#define ENGRAM_BASE_FENCE_H

#include "base/buffer.h"

/* Start from {0}, which lets nothing through. To check or open, NULL stands for no fence. */
typedef struct {
    engram_buffer folders; /* resolved, each with its NUL */
} engram_fence;

engram_status engram_fence_allow(engram_fence *fence, const char *folder, engram_error *err);
void engram_fence_free(engram_fence *fence);

/* Fails unless a path leads inside, through whatever links. The error does not tell whether
 * anything is there. */
engram_status engram_fence_check(const engram_fence *fence, const char *path, engram_error *err);

/* The same, and opens the file. A link that is swapped in meanwhile makes it fail. */
engram_status engram_fence_open(const engram_fence *fence, const char *path, int flags, int *fd,
                                engram_error *err);

/* Appends a path in which a leading "~" has become the home folder. No shell reads the settings of
 * a server's client. */
void engram_put_expanded(engram_buffer *out, const char *path);

#endif
