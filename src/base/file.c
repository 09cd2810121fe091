#include "base/file.h"

#include "base/number.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    READ_STEP = 1 << 16,
    MAX_TRANSFER = 1 << 30 /* macOS refuses more than INT_MAX */
};

static engram_status too_large(const char *name, size_t limit, engram_error *err)
{
    return engram_fail(err, ENGRAM_ERR_LIMIT, "%s: larger than the limit of %zu bytes", name,
                       limit);
}

engram_status engram_fd_read(int fd, const char *name, size_t limit, engram_buffer *out,
                             engram_error *err)
{
    size_t start = out->size, expected = 0;
    struct stat info;
    if (fstat(fd, &info) == 0 && S_ISREG(info.st_mode)) expected = (size_t)info.st_size;
    if (expected > limit) return too_large(name, limit, err);

    for (;;) {
        size_t had = out->size, have = had - start;
        /* One byte beyond the expected size finds the end without growing the buffer. */
        size_t step = expected > 0 && have <= expected ? expected - have + 1 : READ_STEP;
        void *space = engram_buffer_extend(out, step);
        if (!space) return engram_fail_nomem(err);
        ssize_t n = read(fd, space, step < MAX_TRANSFER ? step : MAX_TRANSFER);
        engram_buffer_truncate(out, had + (n > 0 ? (size_t)n : 0));
        if (n == 0) return ENGRAM_OK;
        if (n < 0 && errno != EINTR) return engram_fail_errno(err, name);
        if (out->size - start > limit) return too_large(name, limit, err);
    }
}

engram_status engram_file_read(const char *path, size_t limit, engram_buffer *out,
                               engram_error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return engram_fail_errno(err, path);
    engram_status st = engram_fd_read(fd, path, limit, out, err);
    close(fd);
    return st;
}

engram_status engram_fd_write(int fd, const char *name, const void *bytes, size_t n,
                              engram_error *err)
{
    for (size_t done = 0; done < n;) {
        size_t step = n - done < MAX_TRANSFER ? n - done : MAX_TRANSFER;
        ssize_t written = write(fd, (const char *)bytes + done, step);
        if (written < 0 && errno != EINTR) return engram_fail_errno(err, name);
        if (written > 0) done += (size_t)written;
    }
    return ENGRAM_OK;
}

engram_status engram_fd_write_at(int fd, const char *name, const void *bytes, size_t n,
                                 uint64_t offset, engram_error *err)
{
    for (size_t done = 0; done < n;) {
        ssize_t written = pwrite(fd, (const char *)bytes + done, engram_min(n - done, MAX_TRANSFER),
                                 (off_t)(offset + done));
        if (written < 0 && errno != EINTR) return engram_fail_errno(err, name);
        if (written > 0) done += (size_t)written;
    }
    return ENGRAM_OK;
}

engram_status engram_fd_read_at(int fd, const char *name, void *bytes, size_t n, uint64_t offset,
                                engram_error *err)
{
    for (size_t done = 0; done < n;) {
        ssize_t got = pread(fd, (char *)bytes + done, engram_min(n - done, MAX_TRANSFER),
                            (off_t)(offset + done));
        if (got == 0) return engram_fail(err, ENGRAM_ERR_CORRUPT, "%s: cut short", name);
        if (got < 0 && errno != EINTR) return engram_fail_errno(err, name);
        if (got > 0) done += (size_t)got;
    }
    return ENGRAM_OK;
}

engram_status engram_file_replace(const char *path, const void *bytes, size_t n, engram_error *err)
{
    char *temporary = engram_format("%s.XXXXXX", path);
    if (!temporary) return engram_fail_nomem(err);

    engram_status st;
    int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0) {
        st = engram_fail_errno(err, path);
    } else {
        st = engram_fd_write(fd, path, bytes, n, err);
        if (close(fd) != 0 && st == ENGRAM_OK) st = engram_fail_errno(err, path);
        if (st == ENGRAM_OK && rename(temporary, path) != 0) st = engram_fail_errno(err, path);
        if (st != ENGRAM_OK) unlink(temporary);
    }
    free(temporary);
    return st;
}

engram_status engram_file_nameless(const char *folder, int *fd, engram_error *err)
{
    char *path = engram_format("%s/engram.XXXXXX", folder);
    if (!path) return engram_fail_nomem(err);
    *fd = mkostemp(path, O_CLOEXEC);
    engram_status st = *fd >= 0 && unlink(path) == 0 ? ENGRAM_OK : engram_fail_errno(err, folder);
    free(path);
    return st;
}

const char *engram_spill_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/var/tmp";
}

static engram_status sync_path(const char *path, engram_error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return engram_fail_errno(err, path);
    /* Some file systems cannot sync a folder, and say so with EINVAL. */
    engram_status st = fsync(fd) == 0 || errno == EINVAL ? ENGRAM_OK : engram_fail_errno(err, path);
    close(fd);
    return st;
}

engram_status engram_path_settle(const char *path, engram_error *err)
{
    return access(path, F_OK) != 0 && errno == ENOENT ? ENGRAM_OK : sync_path(path, err);
}

engram_status engram_file_publish(const char *finished, const char *path, engram_error *err)
{
    char *folder = strdup(path);
    if (!folder) return engram_fail_nomem(err);
    engram_status st = sync_path(finished, err);
    if (st == ENGRAM_OK && rename(finished, path) != 0) st = engram_fail_errno(err, path);
    if (st == ENGRAM_OK) st = sync_path(dirname(folder), err);
    free(folder);
    return st;
}

engram_status engram_fd_map(int fd, const char *name, engram_mapping *out, engram_error *err)
{
    *out = (engram_mapping){0};
    struct stat info;
    if (fstat(fd, &info) != 0) return engram_fail_errno(err, name);
    if (!S_ISREG(info.st_mode))
        return engram_fail(err, ENGRAM_ERR_INVALID, "%s: not a regular file", name);
    if (info.st_size == 0) return ENGRAM_OK;
    void *bytes = mmap(NULL, (size_t)info.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED) return engram_fail_errno(err, name);
    *out = (engram_mapping){bytes, (size_t)info.st_size};
    return ENGRAM_OK;
}

engram_status engram_file_map(const char *path, engram_mapping *out, engram_error *err)
{
    *out = (engram_mapping){0};
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) return engram_fail_errno(err, path);
    engram_status st = engram_fd_map(fd, path, out, err);
    close(fd);
    return st;
}

void engram_file_unmap(engram_mapping *mapping)
{
    if (mapping->release)
        mapping->release(mapping->owner);
    else if (mapping->bytes)
        munmap((void *)mapping->bytes, mapping->size);
    *mapping = (engram_mapping){0};
}

engram_status engram_path_resolve(const char *path, bool follow, char **out, engram_error *err)
{
    *out = NULL;
    size_t end = strlen(path);
    while (end > 1 && path[end - 1] == '/') end--;

    /* Finds the longest start that exists, dropping a part at a time. */
    char *known = NULL;
    size_t n = end;
    size_t dots = 0;
    while (dots < 2 && dots < end && path[end - 1 - dots] == '.') dots++;
    bool names_folder = dots > 0 && (dots == end || path[end - 1 - dots] == '/');
    for (bool skip = !follow && !names_folder && strspn(path, "/") < end; !known; skip = false) {
        char *start = n > 0 ? strndup(path, n) : strdup(".");
        known = start && !skip ? realpath(start, NULL) : NULL;
        bool no_memory = !start || (!skip && !known && errno == ENOMEM);
        free(start);
        if (known) break;
        if (no_memory) return engram_fail_nomem(err);
        if (n == 0 || (n == 1 && path[0] == '/')) return engram_fail_errno(err, path);
        for (n--; n > 0 && path[n - 1] != '/';) n--;
    }
    const char *slash = n < end && strcmp(known, "/") != 0 ? "/" : "";
    *out = engram_format("%s%s%.*s", known, slash, (int)(end - n), path + n);
    free(known);
    return *out ? ENGRAM_OK : engram_fail_nomem(err);
}

engram_status engram_folder_make(const char *path, engram_error *err)
{
    char *partial = strdup(path);
    if (!partial) return engram_fail_nomem(err);

    engram_status st = ENGRAM_OK;
    for (size_t n = 0; st == ENGRAM_OK && path[n] != '\0';) {
        n += 1 + strcspn(path + n + 1, "/");
        partial[n] = '\0';
        if (mkdir(partial, S_IRWXU) != 0 && errno != EEXIST) st = engram_fail_errno(err, partial);
        partial[n] = path[n];
    }
    free(partial);
    return st;
}

/* A folder that cannot be written to has gained nothing from us, and may not even be readable. */
engram_status engram_folder_sync(const char *path, engram_error *err)
{
    char *real = realpath(path, NULL);
    if (!real) return engram_fail_errno(err, path);
    engram_status st = ENGRAM_OK;
    for (bool is_root = false; st == ENGRAM_OK && !is_root && access(real, R_OK | W_OK) == 0;) {
        st = sync_path(real, err);
        is_root = real[1] == '\0';
        char *slash = strrchr(real, '/');
        slash[slash == real] = '\0';
    }
    free(real);
    return st;
}

static engram_status user_path(const char *variable, const char *in_home, const char *name,
                               char **out, engram_error *err)
{
    const char *base = getenv(variable), *home = getenv("HOME"), *slash = *name ? "/" : "";
    *out = NULL;
    if (base && base[0] == '/')
        *out = engram_format("%s/engram%s%s", base, slash, name);
    else if (home && *home)
        *out = engram_format("%s/%s/engram%s%s", home, in_home, slash, name);
    else
        return engram_fail(err, ENGRAM_ERR_NOT_FOUND, "neither HOME nor %s is set", variable);
    return *out ? ENGRAM_OK : engram_fail_nomem(err);
}

engram_status engram_cache_path(const char *name, char **out, engram_error *err)
{
    return user_path("XDG_CACHE_HOME", ".cache", name, out, err);
}

engram_status engram_data_path(char **out, engram_error *err)
{
    return user_path("XDG_DATA_HOME", ".local/share", "", out, err);
}
