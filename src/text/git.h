/* Where git keeps the rules that apply to a folder. Each `folder` is absolute and ends in a slash.
 *
 * As in git, a file of rules that cannot be read is a warning. Only lack of memory is an error. */
#ifndef ENGRAM_TEXT_GIT_H
#define ENGRAM_TEXT_GIT_H

#include "base/observer.h"
#include "text/ignore.h"

/* Whether the folder is the top of a working tree. */
bool engram_git_is_top(const char *folder);

/* Adds the folder's own rules: info/exclude if it is a top, then its .gitignore. */
engram_status engram_git_load(engram_ignore *ignore, const char *folder,
                              const engram_observer *observer, engram_error *err);

/* Adds the rules of the folders above this one, from the top of its working tree if it has one. */
engram_status engram_git_load_above(engram_ignore *ignore, const char *folder,
                                    const engram_observer *observer, engram_error *err);

#endif
