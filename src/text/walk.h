/* Finding the files of a folder that are meant to be added. */
#ifndef ENGRAM_TEXT_WALK_H
#define ENGRAM_TEXT_WALK_H

#include "base/observer.h"

#define ENGRAM_PIPE_CAUSE "a pipe, which was skipped; it can be added as standard input"

/* Borrows the path. A status other than ENGRAM_OK stops the walk, and is returned. */
typedef engram_status engram_walk_fn(const char *path, void *user, engram_error *err);

/* Visits the regular files under `root`, an absolute and resolved folder, and the links to such
 * files. Each folder's entries come in the order of strcmp().
 *
 * What is hidden or git would ignore, other links, sockets and devices are each an
 * ENGRAM_EVENT_SKIPPED. What cannot be read, the root included, a link loop, a pipe, and a name
 * that is not UTF-8 are each an ENGRAM_EVENT_FAILED. Neither stops the walk or changes its status.
 */
engram_status engram_walk(const char *root, const engram_observer *observer, engram_walk_fn *visit,
                          void *user, engram_error *err);

#endif
