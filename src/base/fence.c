#include "base/fence.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A folder on the way may be one that can be entered, but not listed. */
#if defined O_PATH
#define TO_PASS (O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
#else
#define TO_PASS (O_SEARCH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
#endif

void engram_put_expanded(engram_buffer *out, const char *path)
{
    const char *home = getenv("HOME");
    bool is_home = home && path[0] == '~' && (path[1] == '/' || path[1] == '\0');
    engram_buffer_printf(out, "%s%s", is_home ? home : "", path + is_home);
}

engram_status engram_fence_allow(engram_fence *fence, const char *folder, engram_error *err)
{
    struct stat info;
    engram_buffer given = {0};
    engram_put_expanded(&given, folder);
    char *real = given.failed ? NULL : realpath(engram_buffer_text(&given), NULL);
    engram_status st = real && stat(real, &info) == 0 ? ENGRAM_OK : engram_fail_errno(err, folder);
    if (st == ENGRAM_OK && !S_ISDIR(info.st_mode))
        st = engram_fail(err, ENGRAM_ERR_INVALID, "%s: not a folder", folder);
    if (st == ENGRAM_OK) engram_buffer_put(&fence->folders, real, strlen(real) + 1);
    free(real);
    engram_buffer_free(&given);
    return st == ENGRAM_OK ? engram_buffer_status(&fence->folders, err) : st;
}

void engram_fence_free(engram_fence *fence)
{
    engram_buffer_free(&fence->folders);
}

static bool encloses(const engram_fence *fence, const char *real)
{
    const char *folders = engram_buffer_text(&fence->folders);
    for (size_t at = 0, n = 0; at < fence->folders.size; at += n + 1) {
        n = strlen(folders + at);
        if (strncmp(real, folders + at, n) == 0 && (n == 1 || real[n] == '/' || real[n] == '\0'))
            return true;
    }
    return false;
}

static engram_status refuse(const engram_fence *fence, const char *path, engram_error *err)
{
    engram_buffer list = {0};
    const char *folders = engram_buffer_text(&fence->folders);
    for (size_t at = 0; at < fence->folders.size; at += strlen(folders + at) + 1)
        engram_buffer_printf(&list, "%s%s", at > 0 ? ", " : "", folders + at);
    engram_error_set(err, ENGRAM_ERR_FORBIDDEN, "%s: outside the folders given with --allow (%s)",
                     path, list.size > 0 ? engram_buffer_text(&list) : "there are none");
    engram_buffer_free(&list);
    return ENGRAM_ERR_FORBIDDEN;
}

/* What does not exist cannot be resolved, so a ".." in it could still lead anywhere. */
static bool climbs(const char *path)
{
    for (const char *at = path; (at = strstr(at, "/..")); at++)
        if (at[3] == '/' || at[3] == '\0') return true;
    return false;
}

static engram_status resolve(const engram_fence *fence, const char *path, char **real,
                             engram_error *err)
{
    engram_status st = engram_path_resolve(path, true, real, NULL);
    if (st == ENGRAM_ERR_NOMEM) return engram_fail_nomem(err);
    bool inside = st == ENGRAM_OK && !climbs(*real) && encloses(fence, *real);
    return inside ? ENGRAM_OK : refuse(fence, path, err);
}

engram_status engram_fence_check(const engram_fence *fence, const char *path, engram_error *err)
{
    char *real = NULL;
    engram_status st = fence ? resolve(fence, path, &real, err) : ENGRAM_OK;
    free(real);
    return st;
}

/* Goes down a resolved path a name at a time, and cuts it up. Returns as open() does. */
static int open_without_links(char *real, int flags)
{
    int fd = open("/", TO_PASS);
    for (char *name = real + 1, *slash = real; fd >= 0 && slash; name = slash ? slash + 1 : NULL) {
        slash = strchr(name, '/');
        if (slash) *slash = '\0';
        int above = fd;
        fd = openat(above, name, slash ? TO_PASS : flags | O_NOFOLLOW);
        int cause = errno;
        close(above);
        errno = cause;
    }
    return fd;
}

engram_status engram_fence_open(const engram_fence *fence, const char *path, int flags, int *fd,
                                engram_error *err)
{
    char *real = NULL;
    engram_status st = fence ? resolve(fence, path, &real, err) : ENGRAM_OK;
    *fd = -1;
    if (st == ENGRAM_OK) *fd = fence ? open_without_links(real, flags) : open(path, flags);
    if (st == ENGRAM_OK && *fd < 0) st = engram_fail_errno(err, path);
    free(real);
    return st;
}
