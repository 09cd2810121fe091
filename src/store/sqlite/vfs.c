/* The catalogue's file: the system's own, but for how it is written to and how its log is locked.
 */
#include "store/sqlite/internal.h"

#include "base/number.h"

#include <pthread.h>

#define NAME "engram"

/* From SQLite's description of the log's index. */
enum { WRITER_LOCK, CHECKPOINT_LOCK };

/* Lies behind the system's file, whose methods it has taken over. */
typedef struct {
    sqlite3_io_methods methods;
    const sqlite3_io_methods *system;
    bool is_checkpointing;
} overlay;

static sqlite3_vfs vfs, *system_vfs;

static size_t overlay_offset(void)
{
    return engram_pad((size_t)system_vfs->szOsFile, _Alignof(overlay));
}

static overlay *overlay_of(sqlite3_file *file)
{
    return (overlay *)((char *)file + overlay_offset());
}

static int write_page(sqlite3_file *file, const void *page, int n, sqlite3_int64 offset)
{
    return engram_sqlite_write_scrubbed(file, overlay_of(file)->system, page, n, offset);
}

/* Before 3.51.3, SQLite can lose a commit that starts the log afresh just as another connection
 * begins a checkpoint: sqlite.org/wal.html#walresetbug. So a checkpoint keeps writers out, too. */
static int lock_log(sqlite3_file *file, int lock, int n, int flags)
{
    overlay *o = overlay_of(file);
    if (n != 1 || !(flags & SQLITE_SHM_EXCLUSIVE)) return o->system->xShmLock(file, lock, n, flags);
    if (lock == WRITER_LOCK && o->is_checkpointing) return SQLITE_OK;
    if (lock != CHECKPOINT_LOCK) return o->system->xShmLock(file, lock, n, flags);

    int code = o->system->xShmLock(file, WRITER_LOCK, 2, flags); /* both, or neither */
    o->is_checkpointing = code == SQLITE_OK && (flags & SQLITE_SHM_LOCK);
    return code;
}

static int open_file(sqlite3_vfs *self, const char *name, sqlite3_file *file, int flags,
                     int *out_flags)
{
    (void)self;
    int code = system_vfs->xOpen(system_vfs, name, file, flags, out_flags);
    if (code != SQLITE_OK || !(flags & SQLITE_OPEN_MAIN_DB)) return code;
    overlay *o = overlay_of(file);
    *o = (overlay){*file->pMethods, file->pMethods};
    o->methods.xWrite = write_page;
    o->methods.xShmLock = lock_log;
    file->pMethods = &o->methods;
    return code;
}

static void register_vfs(void)
{
    system_vfs = sqlite3_vfs_find(NULL);
    if (!system_vfs) return;
    vfs = *system_vfs;
    vfs.zName = NAME;
    vfs.szOsFile = (int)(overlay_offset() + sizeof(overlay));
    vfs.xOpen = open_file;
    sqlite3_vfs_register(&vfs, false);
}

/* Not pthread_once(), since SQLite may lack the memory to start now, and have it later. */
const char *engram_sqlite_vfs(void)
{
    static pthread_mutex_t registering = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&registering);
    if (!system_vfs) register_vfs();
    bool is_registered = system_vfs != NULL;
    pthread_mutex_unlock(&registering);
    return is_registered ? NAME : NULL;
}
