#include "memory/deleted.h"

#include "base/disk.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

/* `disk_is_here` says that the disk is taken to be mounted, perhaps under another number. */
static bool is_gone(const engram_origin *origin, bool disk_is_here)
{
    if (*origin->path == '\0' || origin->device == ENGRAM_UNWATCHED) return false;
    struct stat info;
    if (lstat(origin->path, &info) == 0) {
        /* A folder may have taken its place. A broken link may lead to a disk that is away. */
        if (!S_ISDIR(info.st_mode)) return false;
    } else if (errno != ENOENT && errno != ENOTDIR) {
        return false;
    }
    uint64_t disk = engram_disk_of(origin->path);
    return disk_is_here ? engram_disks_share_mount(disk, origin->device) : disk == origin->device;
}

bool engram_origin_is_gone(const engram_origin *origin)
{
    return is_gone(origin, false);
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
