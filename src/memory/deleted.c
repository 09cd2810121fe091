#include "memory/deleted.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_missing(const char *path)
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

/* `disk_is_here` says that the device is taken to be mounted, perhaps under another number.
 *
 * A disk that is not mounted leaves a folder on some other device behind, or none. That folder is
 * usually empty, but may hold a marker, or files that were written while the disk was away. */
static bool was_deleted(const char *file, uint64_t device, bool disk_is_here)
{
    struct stat info;
    if (stat(file, &info) == 0) return S_ISDIR(info.st_mode); /* a folder has taken its place */
    if (!is_missing(file)) return false; /* nor is one whose path is too long */
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", file);
    char *above = dirname(path);
    bool deleted = disk_is_here && !is_empty_folder(above);
    while (is_missing(above)) above = dirname(above);
    deleted |= stat(above, &info) == 0 && (uint64_t)info.st_dev == device;
    return deleted;
}

static bool is_gone(const engram_origin *origin, bool disk_is_here)
{
    return *origin->path && origin->device != ENGRAM_UNWATCHED &&
           was_deleted(origin->path, origin->device, disk_is_here);
}

bool engram_origin_is_gone(const engram_origin *origin)
{
    return is_gone(origin, true);
}

static bool knows_disk(const engram_ingest *in, uint64_t device)
{
    const uint64_t *disks = in->disks.data;
    for (size_t i = 0; i < in->disks.size / sizeof *disks; i++)
        if (disks[i] == device) return true;
    return false;
}

static engram_status note_disk(const engram_origin *file, void *user, engram_error *err)
{
    engram_ingest *in = user;
    if (!knows_disk(in, file->device) && access(file->path, F_OK) == 0)
        engram_buffer_put(&in->disks, &file->device, sizeof file->device);
    return engram_buffer_status(&in->disks, err);
}

engram_status engram_ingest_find_disks(engram_ingest *ingest, const char *folder, engram_error *err)
{
    engram_status st = engram_need_store(ingest->memory, false, err);
    if (st != ENGRAM_OK) return st == ENGRAM_ERR_NOT_FOUND ? ENGRAM_OK : st;
    return engram_store_each_file(ingest->memory->store, folder, ingest->space, note_disk, ingest,
                                  err);
}

typedef struct {
    const engram_ingest *ingest;
    engram_buffer *paths;
} deletions;

static engram_status note_if_deleted(const engram_origin *file, void *user, engram_error *err)
{
    const deletions *d = user;
    if (is_gone(file, knows_disk(d->ingest, file->device)))
        engram_buffer_put(d->paths, file->path, strlen(file->path) + 1);
    return engram_buffer_status(d->paths, err);
}

engram_status engram_ingest_drop_deleted(engram_ingest *ingest, const char *folder,
                                         engram_error *err)
{
    engram_status st = engram_ingest_find_disks(ingest, folder, err);
    if (st != ENGRAM_OK || !ingest->memory->store) return st;

    /* Each is then an input that holds nothing. */
    engram_buffer paths = {0};
    st = engram_store_each_file(ingest->memory->store, folder, ingest->space, note_if_deleted,
                                &(deletions){ingest, &paths}, err);
    for (size_t at = 0; st == ENGRAM_OK && at < paths.size; at += strlen(ingest->origin.path) + 1) {
        ingest->origin.path = engram_buffer_text(&paths) + at;
        st = engram_ingest_end_input(ingest, ENGRAM_OK, err);
    }
    engram_buffer_free(&paths);
    return st;
}
