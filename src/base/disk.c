#include "base/disk.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* Only Linux can tell, and so find a mount of the device that its parent is on. */
static bool is_mount_root(const char *folder)
{
#ifdef STATX_ATTR_MOUNT_ROOT
    struct statx info;
    return statx(AT_FDCWD, folder, 0, 0, &info) == 0 && info.stx_attributes & STATX_ATTR_MOUNT_ROOT;
#else
    (void)folder;
    return false;
#endif
}

/* Cuts a path short to the nearest folder above it that exists, and returns that one's device. The
 * root is left as "". */
static uint32_t climb(char *path)
{
    struct stat info = {0};
    for (char *slash; (slash = strrchr(path, '/'));) {
        *slash = '\0';
        if (stat(*path ? path : "/", &info) == 0 && S_ISDIR(info.st_mode)) break;
    }
    return (uint32_t)info.st_dev;
}

uint64_t engram_disk_of(const char *file)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", file);
    uint32_t device = climb(path);
    uint64_t length = strlen(path);
    while (strchr(path, '/') && !is_mount_root(path) && climb(path) == device)
        length = strlen(path);
    return length << 32 | device;
}
