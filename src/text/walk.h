/* Finding the files of a folder that are meant to be added. */
#ifndef ENGRAM_TEXT_WALK_H
#define ENGRAM_TEXT_WALK_H

#include "base/observer.h"

/* Borrows the path. A status other than ENGRAM_OK stops the walk, and is returned. */
typedef engram_status engram_walk_fn(const char *path, void *user, engram_error *err);

/* Visits the regular files under `root`, an absolute and resolved folder, and the links to such
 * files. Each folder's entries come in the order of strcmp().
 *
 * What git would ignore, version control's own folders, other links and special files are each an
 * ENGRAM_EVENT_SKIPPED. What cannot be read, the root included, and a name that is not UTF-8, is an
 * ENGRAM_EVENT_FAILED. Neither stops the walk or changes its status. */
engram_status engram_walk(const char *root, const engram_observer *observer, engram_walk_fn *visit,
                          void *user, engram_error *err);

#endif
