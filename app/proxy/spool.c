#include "proxy/spool.h"

#include "base/clock.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* engram-ID.lock and engram-ID.N.slot, where the ID is 16 hexadecimal digits. */
#define STEM "engram-"
enum { ID_DIGITS = 16, PREFIX_SIZE = sizeof STEM + ID_DIGITS };

/* The server may run as another user. It is for the folder to keep others out. */
enum { READABLE = 0644 };

static engram_spool_name lock_of(const char *file)
{
    engram_spool_name name;
    snprintf(name.text, sizeof name.text, "%.*slock", PREFIX_SIZE, file);
    return name;
}

static bool is_ours(const char *file)
{
    return strncmp(file, STEM, strlen(STEM)) == 0 &&
           strspn(file + strlen(STEM), "0123456789abcdef") == ID_DIGITS &&
           file[PREFIX_SIZE - 1] == '.';
}

static bool is_abandoned(const engram_spool *spool, const char *file)
{
    engram_spool_name name = lock_of(file);
    int fd = openat(spool->folder, name.text, O_RDONLY | O_CLOEXEC);
    bool held = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0;
    if (fd >= 0) close(fd);
    return !held;
}

static void sweep(const engram_spool *spool)
{
    DIR *folder = opendir(spool->path);
    if (!folder) return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (is_ours(entry->d_name) && is_abandoned(spool, entry->d_name))
            unlinkat(spool->folder, entry->d_name, 0);
    closedir(folder);
}

static engram_status claim(engram_spool *spool, engram_error *err)
{
    unsigned long long id = (unsigned long long)engram_epoch_us() << 12 ^ (unsigned)getpid();
    snprintf(spool->prefix, sizeof spool->prefix, STEM "%016llx.", id);
    engram_spool_name name = lock_of(spool->prefix);
    spool->folder = open(spool->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (spool->folder < 0) return engram_fail_errno(err, spool->path);

    /* No one may sweep between the making of the lock and its taking. */
    flock(spool->folder, LOCK_EX);
    engram_status st = engram_spool_create(spool, &name, &spool->lock, err);
    if (st == ENGRAM_OK && flock(spool->lock, LOCK_EX) != 0)
        st = engram_fail_errno(err, spool->path);
    if (st == ENGRAM_OK) sweep(spool);
    flock(spool->folder, LOCK_UN);
    return st;
}

engram_status engram_spool_open(engram_spool *spool, const char *path, engram_error *err)
{
    *spool = (engram_spool){.folder = -1, .lock = -1};
    engram_status st = engram_path_resolve(path, true, &spool->path, err);
    if (st == ENGRAM_OK) st = engram_folder_make(spool->path, err);
    if (st == ENGRAM_OK) st = claim(spool, err);
    if (st != ENGRAM_OK) engram_error_prefix(err, "the slot folder cannot be written");
    return st;
}

void engram_spool_close(engram_spool *spool)
{
    if (spool->lock >= 0) {
        close(spool->lock);
        flock(spool->folder, LOCK_EX);
        sweep(spool);
    }
    if (spool->folder >= 0) close(spool->folder);
    free(spool->path);
}

engram_spool_name engram_spool_new_name(engram_spool *spool)
{
    engram_spool_name name;
    snprintf(name.text, sizeof name.text, "%s%u.slot", spool->prefix, spool->n_named++);
    return name;
}

engram_status engram_spool_create(const engram_spool *spool, const engram_spool_name *name, int *fd,
                                  engram_error *err)
{
    *fd = openat(spool->folder, name->text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, READABLE);
    return *fd >= 0 ? ENGRAM_OK : engram_fail_errno(err, spool->path);
}

engram_status engram_spool_map(const engram_spool *spool, const engram_spool_name *name,
                               engram_mapping *out, engram_error *err)
{
    *out = (engram_mapping){0};
    int fd = openat(spool->folder, name->text, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return engram_fail_errno(err, spool->path);
    engram_status st = engram_fd_map(fd, spool->path, out, err);
    close(fd);
    return st;
}

uint64_t engram_spool_size(const engram_spool *spool, const engram_spool_name *name)
{
    struct stat info;
    return fstatat(spool->folder, name->text, &info, 0) == 0 ? (uint64_t)info.st_size : 0;
}

void engram_spool_remove(const engram_spool *spool, const engram_spool_name *name)
{
    unlinkat(spool->folder, name->text, 0);
}
