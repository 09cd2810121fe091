/* The rules of .gitignore files, as a stack that follows a walk down through folders. */
#ifndef ENGRAM_TEXT_IGNORE_H
#define ENGRAM_TEXT_IGNORE_H

#include "base/buffer.h"

/* Start from {0}. */
typedef struct {
    engram_buffer rules, patterns;
} engram_ignore;

/* Adds a file's rules, which outrank those before. They apply to paths from offset `base` on: the
 * length of their folder's path, with its slash. */
engram_status engram_ignore_add(engram_ignore *ignore, const char *text, size_t n, size_t base,
                                engram_error *err);

/* Drops the rules whose base is `base` or more, on leaving their folder. */
void engram_ignore_leave(engram_ignore *ignore, size_t base);

/* Whether the last rule that matches the path excludes it. The path must lie in the folder of every
 * rule. The folders above it are not tried: a walk does not enter one that is excluded. */
bool engram_ignore_excludes(const engram_ignore *ignore, const char *path, bool is_folder);

void engram_ignore_free(engram_ignore *ignore);

#endif
