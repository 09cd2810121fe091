/* Every call by which Engram or SQLite changes a file or a folder. saboteur.py makes sure that none
 * is missing, by comparing the journal with the disk. */
#include "saboteur.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int our_open(const char *path, int flags, ...) REPLACES(open);
int our_open64(const char *path, int flags, ...) REPLACES(open64) __attribute__((alias("open")));
int our_mkostemp(char *path, int flags) REPLACES(mkostemp);
int our_mkdir(const char *path, mode_t mode) REPLACES(mkdir);
int our_rename(const char *from, const char *to) REPLACES(rename);
int our_unlinkat(int folder, const char *path, int flags) REPLACES(unlinkat);
int our_unlink(const char *path) REPLACES(unlink);
ssize_t our_write(int fd, const void *bytes, size_t n) REPLACES(write);
ssize_t our_pwrite(int fd, const void *bytes, size_t n, off_t at) REPLACES(pwrite);
ssize_t our_pwrite64(int fd, const void *bytes, size_t n, off_t at) REPLACES(pwrite64)
    __attribute__((alias("pwrite")));
int our_ftruncate(int fd, off_t size) REPLACES(ftruncate);
int our_ftruncate64(int fd, off_t size) REPLACES(ftruncate64) __attribute__((alias("ftruncate")));
int our_fsync(int fd) REPLACES(fsync);
int our_fdatasync(int fd) REPLACES(fdatasync) __attribute__((alias("fsync")));

typedef struct {
    char path[PATH_MAX];
    bool is_watched;
} place;

static place place_of_fd(int fd)
{
    place p = {0};
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    p.is_watched = readlink(link, p.path, sizeof p.path - 1) > 0 && saboteur_watches(p.path);
    return p;
}

/* The tests name what is on the watched disk by absolute paths. */
static place place_at(int folder, const char *path)
{
    place p = folder == AT_FDCWD || *path == '/' ? (place){0} : place_of_fd(folder);
    size_t n = strlen(p.path);
    snprintf(p.path + n, sizeof p.path - n, "%s%s", n > 0 ? "/" : "", path);
    p.is_watched = saboteur_watches(p.path);
    return p;
}

static bool exists(const place *p)
{
    int saved = errno;
    bool found = access(p->path, F_OK) == 0;
    errno = saved;
    return found;
}

/* One failure is an I/O error. A lasting one is a full disk, which still lets things go. */
static bool fails(const place *p, bool needs_room)
{
    if (!p->is_watched || !saboteur_strikes(TARGET_DISK)) return false;
    if (saboteur_persists() && !needs_room) return false;
    errno = saboteur_persists() ? ENOSPC : EIO;
    return true;
}

/* Records a call that succeeded, and passes its result on. */
static int noted(long result, const char *kind, const place *p, uint64_t number)
{
    if (result >= 0 && p->is_watched) saboteur_record(kind, p->path, number, NULL, 0);
    return (int)result;
}

int our_open(const char *path, int flags, ...)
{
    va_list args;
    va_start(args, flags);
    mode_t mode = flags & O_CREAT ? va_arg(args, mode_t) : 0;
    va_end(args);

    place p = place_at(AT_FDCWD, path);
    bool creates = p.is_watched && flags & O_CREAT && !exists(&p);
    if (creates && fails(&p, true)) return -1;
    long fd = syscall(SYS_openat, AT_FDCWD, path, flags, mode);
    if (creates) return noted(fd, "create", &p, 0);
    return flags & O_TRUNC ? noted(fd, "truncate", &p, 0) : (int)fd;
}

int our_mkostemp(char *path, int flags)
{
    int (*real)(char *, int) = NULL;
    *(void **)&real = dlsym(RTLD_NEXT, "mkostemp");
    place p = place_at(AT_FDCWD, path);
    if (fails(&p, true)) return -1;
    int fd = real(path, flags);
    p = place_at(AT_FDCWD, path);
    return noted(fd, "create", &p, 0);
}

int our_mkdir(const char *path, mode_t mode)
{
    place p = place_at(AT_FDCWD, path);
    if (!exists(&p) && fails(&p, true)) return -1;
    return noted(syscall(SYS_mkdirat, AT_FDCWD, path, mode), "mkdir", &p, 0);
}

int our_rename(const char *from, const char *to)
{
    place p = place_at(AT_FDCWD, from);
    if (fails(&p, true) || renameat(AT_FDCWD, from, AT_FDCWD, to) != 0) return -1;
    if (p.is_watched) saboteur_record("rename", from, 0, to, strlen(to));
    return 0;
}

int our_unlinkat(int folder, const char *path, int flags)
{
    place p = place_at(folder, path);
    if (exists(&p) && fails(&p, false)) return -1;
    return noted(syscall(SYS_unlinkat, folder, path, flags), "unlink", &p, 0);
}

int our_unlink(const char *path)
{
    return our_unlinkat(AT_FDCWD, path, 0);
}

/* The write that fills the disk gets about half way, but no kernel stops inside a sector. */
static ssize_t put(const place *p, int fd, const void *bytes, size_t n, off_t at)
{
    enum { SECTOR = 512 };
    static bool is_full;
    if (fails(p, true)) {
        off_t end = (at + (off_t)n / 2) / SECTOR * SECTOR;
        bool is_short = saboteur_persists() && !is_full && end > at;
        is_full = true;
        if (!is_short) return -1;
        n = (size_t)(end - at);
    }
    ssize_t written = syscall(SYS_pwrite64, fd, bytes, n, at);
    if (written > 0 && p->is_watched)
        saboteur_record("write", p->path, (uint64_t)at, bytes, (size_t)written);
    return written;
}

ssize_t our_pwrite(int fd, const void *bytes, size_t n, off_t at)
{
    place p = place_of_fd(fd);
    return put(&p, fd, bytes, n, at);
}

ssize_t our_write(int fd, const void *bytes, size_t n)
{
    place p = place_of_fd(fd);
    if (!p.is_watched) return syscall(SYS_write, fd, bytes, n);
    ssize_t written = put(&p, fd, bytes, n, lseek(fd, 0, SEEK_CUR));
    if (written > 0) lseek(fd, written, SEEK_CUR);
    return written;
}

int our_ftruncate(int fd, off_t size)
{
    place p = place_of_fd(fd);
    if (fails(&p, false)) return -1;
    return noted(syscall(SYS_ftruncate, fd, size), "truncate", &p, (uint64_t)size);
}

/* Power cuts are worked out from the journal, so the real disk need not be waited for. */
int our_fsync(int fd)
{
    place p = place_of_fd(fd);
    if (!fails(&p, true)) return noted(0, "sync", &p, 0);
    int cause = errno;
    saboteur_record("failed sync", p.path, 0, NULL, 0);
    errno = cause;
    return -1;
}
