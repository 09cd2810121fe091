#include "vec/index/home.h"

#include "base/file.h"
#include "base/reader.h"
#include "vec/index/checksum.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAGIC 0x43455645 /* "EVEC" */

enum { VERSION = 1, N_CHECKED = ENGRAM_HEADER_SIZE - sizeof(uint64_t), N_READS = 3 };

void engram_home_free(engram_home *home)
{
    free(home->path);
    if (home->lock >= 0) close(home->lock);
    *home = (engram_home){.lock = -1};
}

static engram_status read_once(int fd, const char *name, engram_commit *out, engram_error *err)
{
    uint8_t header[ENGRAM_HEADER_SIZE];
    ssize_t n = pread(fd, header, sizeof header, 0);
    if (n < 0) return engram_fail_errno(err, name);
    if (n == 0) return engram_fail(err, ENGRAM_ERR_CORRUPT, "%s: the file is empty", name);

    engram_reader r = {header, (size_t)n};
    if (engram_read_u32(&r) != MAGIC)
        return engram_fail(err, ENGRAM_ERR_INVALID, "%s: not an Engram vector index", name);
    uint32_t version = engram_read_u32(&r);
    out->length = engram_read_u64(&r);
    out->checksum = engram_read_u64(&r);
    uint64_t checksum = engram_read_u64(&r);
    if (r.failed) return engram_fail_damaged(err, name, "it is cut short");
    if (checksum != engram_checksum(header, N_CHECKED, 0))
        return engram_fail_damaged(err, name, "its header fails its checksum");
    if (version != VERSION)
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                           "%s: the index has format version %u, which needs a newer Engram", name,
                           version);
    return ENGRAM_OK;
}

engram_status engram_commit_read(int fd, const char *name, engram_commit *out, engram_error *err)
{
    /* A read that overlaps another process's commit may get some of either header. */
    engram_error error;
    engram_status st = ENGRAM_ERR_CORRUPT;
    for (int i = 0; i < N_READS && st == ENGRAM_ERR_CORRUPT; i++)
        st = read_once(fd, name, out, &error);
    if (st != ENGRAM_OK && err) *err = error;
    return st;
}

engram_status engram_commit_write(int fd, const char *name, engram_commit commit, engram_error *err)
{
    uint64_t header[] = {MAGIC | (uint64_t)VERSION << 32, commit.length, commit.checksum, 0};
    header[3] = engram_checksum(header, N_CHECKED, 0);
    return engram_fd_write_at(fd, name, header, sizeof header, 0, err);
}

static bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool engram_path_names(const char *path, int fd)
{
    struct stat named, opened;
    return stat(path, &named) == 0 && fstat(fd, &opened) == 0 && same_file(&named, &opened);
}

/* *is_current tells whether the path still names this file, which the lock's last holder may have
 * replaced. */
static engram_status lock(const engram_home *home, const char *path, const char *name, int fd,
                          engram_locking locking, bool *is_current, engram_error *err)
{
    struct stat opened, other;
    *is_current = true;
    if (fstat(fd, &opened) != 0) return engram_fail_errno(err, name);
    if (!S_ISREG(opened.st_mode))
        return engram_fail(err, ENGRAM_ERR_INVALID, "%s: not a regular file", name);
    if (locking == ENGRAM_UNLOCKED ||
        (home->lock >= 0 && fstat(home->lock, &other) == 0 && same_file(&opened, &other)))
        return ENGRAM_OK;

    while (flock(fd, locking == ENGRAM_LOCK_OR_WAIT ? LOCK_EX : LOCK_EX | LOCK_NB) != 0) {
        if (errno == EWOULDBLOCK)
            return engram_fail(err, ENGRAM_ERR_CONFLICT, "%s: another writer has locked the index",
                               name);
        if (errno != EINTR) return engram_fail_errno(err, name);
    }
    *is_current = engram_path_names(path, fd);
    return ENGRAM_OK;
}

engram_status engram_home_open(const engram_home *home, const char *path, const char *name,
                               int flags, engram_locking locking, int *fd, engram_error *err)
{
    for (;;) {
        *fd = open(path, flags | O_CLOEXEC | O_NONBLOCK, 0666);
        if (*fd < 0) return engram_fail_errno(err, name);
        bool is_current;
        engram_status st = lock(home, path, name, *fd, locking, &is_current, err);
        if (st == ENGRAM_OK && is_current) return ENGRAM_OK;
        close(*fd);
        *fd = -1;
        if (st != ENGRAM_OK) return st;
    }
}
