#include "text/git.h"

#include "base/file.h"
#include "text/space.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

enum { MAX_FILE = 1 << 24 };

/* False if the path would be too long for any file to have it. */
static bool join(char path[PATH_MAX], const char *folder, const char *name)
{
    return (size_t)snprintf(path, PATH_MAX, "%s%s", folder, name) < PATH_MAX;
}

/* Appends a regular file, if there is one. Git follows no link here, and a pipe would hang. */
static void read_if_present(const char *folder, const char *name, const engram_observer *observer,
                            engram_buffer *out)
{
    char path[PATH_MAX];
    struct stat info;
    engram_error why;
    if (!join(path, folder, name) || lstat(path, &info) != 0 || !S_ISREG(info.st_mode)) return;
    if (engram_file_read(path, MAX_FILE, out, &why) != ENGRAM_OK && !out->failed)
        engram_warn(observer, "%s; going on without it", why.message);
}

/* If the folder has a file of this name that holds `prefix` and a path, moves to that path. */
static bool follow(engram_buffer *folder, const char *name, const char *prefix,
                   const engram_observer *observer)
{
    engram_buffer file = {0};
    read_if_present(engram_buffer_text(folder), name, observer, &file);
    engram_buffer_truncate(&file, engram_space_trim(file.data, file.size));
    bool found = file.size > 0 && strncmp(file.data, prefix, strlen(prefix)) == 0;
    if (found) {
        const char *target = (const char *)file.data + strlen(prefix);
        if (*target == '/') engram_buffer_truncate(folder, 0);
        engram_buffer_printf(folder, "%s/", target);
    }
    folder->failed |= file.failed;
    engram_buffer_free(&file);
    return found;
}

static engram_status load_file(engram_ignore *ignore, const char *folder, const char *name,
                               size_t base, const engram_observer *observer, engram_error *err)
{
    engram_buffer file = {0};
    read_if_present(folder, name, observer, &file);
    engram_status st = engram_buffer_status(&file, err);
    if (st == ENGRAM_OK) st = engram_ignore_add(ignore, file.data, file.size, base, err);
    engram_buffer_free(&file);
    return st;
}

/* In a submodule or a linked working tree, .git is a file that points to the repository. */
static engram_status load_exclude(engram_ignore *ignore, const char *top,
                                  const engram_observer *observer, engram_error *err)
{
    engram_buffer repository = {0};
    engram_buffer_puts(&repository, top);
    if (follow(&repository, ".git", "gitdir: ", observer))
        follow(&repository, "commondir", "", observer);
    else
        engram_buffer_puts(&repository, ".git/");

    engram_status st = engram_buffer_status(&repository, err);
    if (st == ENGRAM_OK)
        st = load_file(ignore, repository.data, "info/exclude", strlen(top), observer, err);
    engram_buffer_free(&repository);
    return st;
}

bool engram_git_is_top(const char *folder)
{
    char path[PATH_MAX];
    struct stat info;
    return join(path, folder, ".git") && stat(path, &info) == 0;
}

engram_status engram_git_load(engram_ignore *ignore, const char *folder,
                              const engram_observer *observer, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    if (engram_git_is_top(folder)) st = load_exclude(ignore, folder, observer, err);
    if (st != ENGRAM_OK) return st;
    return load_file(ignore, folder, ".gitignore", strlen(folder), observer, err);
}

engram_status engram_git_load_above(engram_ignore *ignore, const char *folder,
                                    const engram_observer *observer, engram_error *err)
{
    char above[PATH_MAX];
    if (!join(above, folder, "")) return ENGRAM_OK;
    size_t n = strlen(above);
    while (!engram_git_is_top(above)) {
        if (n == 1) return ENGRAM_OK;
        do above[--n] = '\0';
        while (above[n - 1] != '/');
    }
    /* Back down, one name at a time. */
    for (; folder[n] != '\0'; n++) {
        if (above[n - 1] == '/') {
            engram_status st = engram_git_load(ignore, above, observer, err);
            if (st != ENGRAM_OK) return st;
        }
        above[n] = folder[n];
    }
    return ENGRAM_OK;
}
