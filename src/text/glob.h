/* The wildcards of .gitignore. */
#ifndef ENGRAM_TEXT_GLOB_H
#define ENGRAM_TEXT_GLOB_H

#include <stdbool.h>

/* Whether the pattern matches the whole path. As in git, it compares bytes, only "**" crosses a
 * slash, and a malformed pattern matches nothing. Never takes exponential time. */
bool engram_glob_match(const char *pattern, const char *path);

#endif
