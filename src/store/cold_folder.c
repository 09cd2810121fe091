/* A vault in a folder. */
#include "store/cold_vault.h"

#include "store/blobs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    engram_vault vault;
    bool may_be_new;
    char root[];
} folder;

typedef struct {
    char text[PATH_MAX];
} path;

static engram_status locate(const engram_vault *vault, const char *name, path *out,
                            engram_error *err)
{
    const folder *f = (const folder *)vault;
    if (snprintf(out->text, sizeof out->text, "%s/%s", f->root, name) >= (int)sizeof out->text)
        return engram_fail(err, ENGRAM_ERR_INVALID, "%s: the path is too long", f->root);
    if (f->may_be_new || access(f->root, F_OK) == 0) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_IO, "%s: the folder is not there", f->root);
}

static engram_status check_room(const char *parent, size_t n, engram_error *err)
{
    uint64_t room = 0;
    engram_status st = engram_blob_free_space(parent, &room, err);
    if (st != ENGRAM_OK || room >= ENGRAM_DISK_RESERVE + n) return st;
    return engram_fail(err, ENGRAM_ERR_FULL, "%s: the disk is down to its last GiB", parent);
}

/* Nothing reads an object before the catalogue says that it is whole, so it is written in place. */
static engram_status put(engram_vault *vault, const char *name, const void *bytes, size_t n,
                         engram_error *err)
{
    path file;
    engram_status st = locate(vault, name, &file, err);
    if (st != ENGRAM_OK) return st;
    path copy = file;
    const char *parent = dirname(copy.text);
    st = engram_folder_make(parent, err);
    if (st == ENGRAM_OK) st = check_room(parent, n, err);
    if (st != ENGRAM_OK) return st;
    int fd = open(file.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0) return engram_fail_errno(err, file.text);
    st = engram_fd_write(fd, file.text, bytes, n, err);
    if (close(fd) != 0 && st == ENGRAM_OK) st = engram_fail_errno(err, file.text);
    return st;
}

static engram_status get(engram_vault *vault, const char *name, size_t expected, engram_buffer *out,
                         engram_error *err)
{
    path file;
    engram_status st = locate(vault, name, &file, err);
    return st == ENGRAM_OK ? engram_file_read(file.text, expected, out, err) : st;
}

static engram_status discard(engram_vault *vault, const char *name, engram_error *err)
{
    path file;
    engram_status st = locate(vault, name, &file, err);
    if (st != ENGRAM_OK || unlink(file.text) == 0 || errno == ENOENT) return st;
    return engram_fail_errno(err, file.text);
}

static engram_status settle(engram_vault *vault, const char *name, engram_error *err)
{
    path file;
    engram_status st = locate(vault, name, &file, err);
    return st == ENGRAM_OK ? engram_path_settle(dirname(file.text), err) : st;
}

static engram_status visit_files(DIR *files, const char *shown, engram_object_fn *visit, void *user,
                                 engram_error *err)
{
    engram_status st = ENGRAM_OK;
    while (st == ENGRAM_OK) {
        errno = 0;
        const struct dirent *entry = readdir(files);
        if (!entry) return errno == 0 ? ENGRAM_OK : engram_fail_errno(err, shown);
        struct stat info;
        if (fstatat(dirfd(files), entry->d_name, &info, AT_SYMLINK_NOFOLLOW) != 0)
            st = errno == ENOENT ? ENGRAM_OK : engram_fail_errno(err, shown);
        else if (S_ISREG(info.st_mode))
            st = visit(entry->d_name, (uint64_t)info.st_size, user, err);
    }
    return st;
}

static engram_status list(engram_vault *vault, const char *within, engram_object_fn *visit,
                          void *user, engram_error *err)
{
    path name;
    engram_status st = locate(vault, within, &name, err);
    if (st != ENGRAM_OK) return st;
    DIR *files = opendir(name.text);
    if (!files) return errno == ENOENT ? ENGRAM_OK : engram_fail_errno(err, name.text);
    st = visit_files(files, name.text, visit, user, err);
    closedir(files);
    return st;
}

static void release(engram_vault *vault)
{
    free(vault);
}

engram_status engram_vault_open_folder(const char *root, bool may_be_new, engram_vault **out,
                                       engram_error *err)
{
    static const engram_vault_ops ops = {put, get, discard, settle, list, release};
    size_t size = strlen(root) + 1;
    folder *f = malloc(sizeof *f + size);
    *out = (engram_vault *)f;
    if (!f) return engram_fail_nomem(err);
    f->vault = (engram_vault){&ops};
    f->may_be_new = may_be_new;
    memcpy(f->root, root, size);
    return ENGRAM_OK;
}
