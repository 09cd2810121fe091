/* Reading a catalogue in a folder that cannot be written to, or on a disk that is full.
 *
 * SQLite's readers and writers meet in a file of shared memory, which cannot be made there. So an
 * onlooker does without, and a writer cannot know of it. It watches the files instead, to learn
 * when what it has read is out of date. */
#include "store/blobs.h"
#include "store/sqlite/internal.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#ifdef __APPLE__
#define st_mtim st_mtimespec
#endif

enum { SHARED_MEMORY = 32 << 10 };

/* An empty file counts as none, since a failed attempt to open the store leaves an empty log. */
static sqlite_stamp stamp_of(const engram_store *store, const char *suffix)
{
    char path[PATH_MAX];
    struct stat info;
    snprintf(path, sizeof path, "%s%s", store->path, suffix);
    if (stat(path, &info) != 0 || info.st_size == 0) return (sqlite_stamp){0};
    return (sqlite_stamp){info.st_size, (int64_t)info.st_ino, info.st_mtim.tv_sec,
                          info.st_mtim.tv_nsec};
}

static bool has_changed(const engram_store *store, const char *suffix, const sqlite_stamp *seen)
{
    sqlite_stamp now = stamp_of(store, suffix);
    return memcmp(&now, seen, sizeof now) != 0;
}

static int grant_lock(sqlite3_file *file, int level)
{
    (void)file;
    (void)level;
    return SQLITE_OK;
}

static int refuse_write(sqlite3_file *file, const void *bytes, int n, sqlite3_int64 offset)
{
    (void)file;
    (void)bytes;
    (void)n;
    (void)offset;
    return SQLITE_READONLY;
}

/* SQLite indexes a log in private memory only if it believes that it has the file to itself. */
static int read_log_alone(sqlite_connection *c)
{
    sqlite3_file *file = NULL;
    int code = sqlite3_file_control(c->db, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    if (code != SQLITE_OK) return code;
    c->onlooker.methods = *file->pMethods;
    c->onlooker.methods.xLock = grant_lock;
    c->onlooker.methods.xWrite = refuse_write;
    file->pMethods = &c->onlooker.methods;
    engram_sqlite_spare_log(c);
    return sqlite3_exec(c->db, "PRAGMA locking_mode = EXCLUSIVE", NULL, NULL, NULL);
}

int engram_sqlite_look_on(engram_store *store, engram_status hindrance)
{
    sqlite_connection *c = sqlite_of(store);
    c->onlooker = (sqlite_onlooker){hindrance, stamp_of(store, ""), stamp_of(store, "-wal")};
    bool has_log = c->onlooker.log.size > 0;

    /* "Immutable" is the only way to do without a log, and would ignore one that is there. */
    engram_buffer uri = {0};
    engram_buffer_puts(&uri, "file:");
    for (const char *at = store->path; *at != '\0'; at++)
        engram_buffer_printf(&uri, "%%%02X", (unsigned char)*at);
    engram_buffer_puts(&uri, has_log ? "" : "?immutable=1");
    const int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
    int code = uri.failed ? SQLITE_NOMEM : sqlite3_open_v2(uri.data, &c->db, flags, NULL);
    engram_buffer_free(&uri);

    if (code == SQLITE_OK && has_log) code = read_log_alone(c);
    if (code != SQLITE_OK) return code;
    return sqlite3_exec(c->db, "PRAGMA temp_store = MEMORY", NULL, NULL, NULL);
}

void engram_sqlite_spare_log(sqlite_connection *c)
{
    sqlite3_db_config(c->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
}

bool engram_sqlite_has_log(const engram_store *store)
{
    return stamp_of(store, "-wal").size > 0;
}

bool engram_sqlite_should_reconnect(const engram_store *store)
{
    const sqlite_onlooker *o = &sqlite_of(store)->onlooker;
    uint64_t room = 0;
    if (o->hindrance == ENGRAM_OK) return false;
    if (o->hindrance == ENGRAM_ERR_FULL) engram_blob_free_space(store->folder, &room, NULL);
    return room >= SHARED_MEMORY || has_changed(store, "", &o->catalogue) ||
           has_changed(store, "-wal", &o->log);
}

/* A log that began after the onlooker did is not being read, and so spoils nothing. */
engram_status engram_sqlite_confirm(engram_store *store, engram_error *err)
{
    const sqlite_onlooker *o = &sqlite_of(store)->onlooker;
    bool is_spoilt =
        o->hindrance != ENGRAM_OK && (has_changed(store, "", &o->catalogue) ||
                                      (o->log.size > 0 && has_changed(store, "-wal", &o->log)));
    if (!is_spoilt) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_CONFLICT,
                       "%s: another process changed it while it was being read; try again",
                       store->path);
}
