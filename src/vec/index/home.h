/* An index's file from the outside: its header, which says how much of it counts, and its lock. */
#ifndef ENGRAM_VEC_INDEX_HOME_H
#define ENGRAM_VEC_INDEX_HOME_H

#include "base/error.h"

enum { ENGRAM_HEADER_SIZE = 32 };

/* The end of a file's last whole record, and the checksum of all up to there. */
typedef struct {
    uint64_t length, checksum;
} engram_commit;

/* A handle's own file, as the handle last saw it. */
typedef struct {
    char *path; /* resolved; NULL if there is none */
    engram_commit commit;
    uint64_t snapshot_end;
    bool keeps_lock;
    int lock; /* or -1 */
} engram_home;

void engram_home_free(engram_home *home);

/* ENGRAM_ERR_INVALID means that the file is no index at all. */
engram_status engram_commit_read(int fd, const char *name, engram_commit *out, engram_error *err);
engram_status engram_commit_write(int fd, const char *name, engram_commit commit,
                                  engram_error *err);

typedef enum { ENGRAM_UNLOCKED, ENGRAM_LOCK_OR_FAIL, ENGRAM_LOCK_OR_WAIT } engram_locking;

/* Opens a regular file, with open()'s flags, and locks it unless the home's lock is on it. The lock
 * ends when *fd is closed. On failure that is -1. */
engram_status engram_home_open(const engram_home *home, const char *path, const char *name,
                               int flags, engram_locking locking, int *fd, engram_error *err);

bool engram_path_names(const char *path, int fd);

static inline engram_status engram_fail_damaged(engram_error *err, const char *name,
                                                const char *how)
{
    return engram_fail(err, ENGRAM_ERR_CORRUPT, "%s: the index is damaged: %s", name, how);
}

#endif
