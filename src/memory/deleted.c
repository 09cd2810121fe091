#include "memory/deleted.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

static bool is_gone(const char *path)
{
    struct stat info;
    return stat(path, &info) != 0 && (errno == ENOENT || errno == ENOTDIR);
}

static bool is_empty_folder(const char *path)
{
    DIR *folder = opendir(path);
    int n_entries = 0;
    while (folder && n_entries <= 2 && readdir(folder)) n_entries++;
    if (folder) closedir(folder);
    return n_entries <= 2;
}

/* A disk that is not mounted leaves a folder on some other device behind, or none. That folder is
 * usually empty, but may hold a marker, or files that were written while the disk was away. */
bool engram_file_was_deleted(const char *file, uint64_t device, bool disk_is_here)
{
    struct stat info;
    if (stat(file, &info) == 0) return S_ISDIR(info.st_mode); /* a folder has taken its place */
    if (!is_gone(file)) return false; /* nor is one whose path is too long */
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", file);
    char *above = dirname(path);
    bool deleted = disk_is_here && !is_empty_folder(above);
    while (is_gone(above)) above = dirname(above);
    deleted |= stat(above, &info) == 0 && (uint64_t)info.st_dev == device;
    return deleted;
}
