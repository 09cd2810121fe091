/* Whole files, atomic replacement and the user's folders. Errors name the path. */
#ifndef ENGRAM_BASE_FILE_H
#define ENGRAM_BASE_FILE_H

#include "base/buffer.h"

#include <sys/statvfs.h>

/* Appends all that fd yields, or fails with ENGRAM_ERR_LIMIT once that passes `limit` bytes. */
engram_status engram_fd_read(int fd, const char *name, size_t limit, engram_buffer *out,
                             engram_error *err);
engram_status engram_file_read(const char *path, size_t limit, engram_buffer *out,
                               engram_error *err);

/* Writes all n bytes, through short writes and signals. */
engram_status engram_fd_write(int fd, const char *name, const void *bytes, size_t n,
                              engram_error *err);

/* The same at an offset. A file that ends too soon is ENGRAM_ERR_CORRUPT. */
engram_status engram_fd_write_at(int fd, const char *name, const void *bytes, size_t n,
                                 uint64_t offset, engram_error *err);
engram_status engram_fd_read_at(int fd, const char *name, void *bytes, size_t n, uint64_t offset,
                                engram_error *err);

/* Readers see the old file or the new one, never a part. It is not synced, so a power cut may leave
 * it damaged: this is for checksummed caches. The file is private to its owner. */
engram_status engram_file_replace(const char *path, const void *bytes, size_t n, engram_error *err);

/* Opens a new file in a folder. It has no name, so nothing is left however the process ends. */
engram_status engram_file_nameless(const char *folder, int *fd, engram_error *err);

/* Where such a file belongs if it may be large: $TMPDIR, or /var/tmp. /tmp is often memory. */
const char *engram_spill_folder(void);

/* Syncs a file or a folder, if it exists, so that no power cut undoes a removal from it. */
engram_status engram_path_settle(const char *path, engram_error *err);

/* Syncs a finished file, renames it to `path` in the same file system, and syncs the folder. */
engram_status engram_file_publish(const char *finished, const char *path, engram_error *err);

/* The bytes that are free. A file system that tells no sizes, as some of FUSE's do, is not full. */
static inline uint64_t engram_disk_room(const struct statvfs *disk)
{
    return disk->f_blocks == 0 ? INT64_MAX : (uint64_t)disk->f_bavail * disk->f_frsize;
}

/* A regular file, mapped for reading; or bytes that stand in for one, and have an owner. */
typedef struct {
    const uint8_t *bytes;
    size_t size;
    void (*release)(void *owner);
    void *owner;
} engram_mapping;

engram_status engram_fd_map(int fd, const char *name, engram_mapping *out, engram_error *err);
engram_status engram_file_map(const char *path, engram_mapping *out, engram_error *err);
void engram_file_unmap(engram_mapping *mapping);

/* Makes a path absolute and resolves its links, as far as it exists; its last part only if
 * `follow`. Release *out with free(). */
engram_status engram_path_resolve(const char *path, bool follow, char **out, engram_error *err);

/* Makes a folder and any missing parents, private to their owner. */
engram_status engram_folder_make(const char *path, engram_error *err);

/* Syncs a folder and those above it, any of which may be new, so that a power cut spares it. */
engram_status engram_folder_sync(const char *path, engram_error *err);

/* $XDG_CACHE_HOME/engram/NAME and $XDG_DATA_HOME/engram, with the usual defaults under $HOME.
 * Neither is created. Release *out with free(). */
engram_status engram_cache_path(const char *name, char **out, engram_error *err);
engram_status engram_data_path(char **out, engram_error *err);

#endif
