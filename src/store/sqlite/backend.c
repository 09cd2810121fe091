/* Opening the catalogue, and its transactions. */
#include "store/blobs.h"
#include "store/cold.h"
#include "store/sqlite/internal.h"
#include "store/sqlite/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define CATALOGUE "/engram.db"

static int wait_for_writer(void *store, int n_tries)
{
    return engram_store_wait(store, n_tries);
}

/* PostgreSQL has this, and SQLite only from 3.43. */
static void octet_length(sqlite3_context *call, int n_args, sqlite3_value **args)
{
    (void)n_args;
    sqlite3_result_int(call, sqlite3_value_bytes(args[0]));
}

static engram_status connect_to(engram_store *store, const char *path, engram_error *err)
{
    sqlite3 **db = &sqlite_of(store)->db;
    int code = sqlite3_open_v2(path, db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                               engram_sqlite_scrubbing_vfs());
    if (code == SQLITE_OK) code = sqlite3_busy_handler(*db, wait_for_writer, store);
    if (code == SQLITE_OK)
        code = sqlite3_create_function(*db, "octet_length", 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                       NULL, octet_length, NULL, NULL);
    return code == SQLITE_OK ? ENGRAM_OK : engram_sqlite_fail(store, code, err);
}

/* SQLite would make the file readable by all; its journals copy whatever mode it has. */
static engram_status create_private(const engram_store *store, engram_error *err)
{
    engram_status st = engram_folder_make(store->folder, err);
    if (st != ENGRAM_OK) return st;
    int fd = open(store->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0) return errno == EEXIST ? ENGRAM_OK : engram_fail_errno(err, store->path);
    close(fd);
    return ENGRAM_OK;
}

static engram_status open_catalogue(engram_store *store, const char *folder, bool create,
                                    engram_error *err)
{
    store->connection = calloc(1, sizeof(sqlite_connection));
    store->folder = strdup(folder);
    store->path = engram_format("%s" CATALOGUE, folder);
    if (!store->connection || !store->folder || !store->path) return engram_fail_nomem(err);

    /* Closing a descriptor drops all of the process's locks on its file, so no other thread may get
     * as far as locking the new one. */
    static pthread_mutex_t creating = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&creating);
    engram_status st = create ? create_private(store, err) : ENGRAM_OK;
    pthread_mutex_unlock(&creating);
    if (st != ENGRAM_OK) return st;
    if (access(store->path, R_OK) != 0) return engram_fail_errno(err, store->path);

    st = connect_to(store, store->path, err);
    if (st == ENGRAM_OK)
        st = engram_sql_script(
            store,
            "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON;"
            "PRAGMA cache_size = -16384; PRAGMA journal_size_limit = 16777216",
            err);
    if (st == ENGRAM_OK) st = engram_sqlite_attach_words(store, err);
    return st == ENGRAM_OK ? engram_sqlite_ensure_schema(store, create, err) : st;
}

engram_status engram_sqlite_open_scratch(engram_store **out, engram_error *err)
{
    *out = NULL;
    engram_store *store = engram_store_create(&engram_backend_sqlite);
    if (!store) return engram_fail_nomem(err);
    store->connection = calloc(1, sizeof(sqlite_connection));
    store->path = strdup("SQLite");
    engram_status st = store->connection && store->path ? connect_to(store, ":memory:", err)
                                                        : engram_fail_nomem(err);
    if (st == ENGRAM_OK)
        *out = store;
    else
        engram_store_close(store);
    return st;
}

static void close_catalogue(engram_store *store)
{
    if (!store->connection) return;
    engram_sqlite_finalise(store);
    sqlite3_close(sqlite_of(store)->db);
    free(store->connection);
}

bool engram_store_owns(const char *rest)
{
    static const char *const names[] = {CATALOGUE, CATALOGUE "-wal", CATALOGUE "-shm",
                                        CATALOGUE "-journal"};
    for (size_t i = 0; i < ENGRAM_COUNT(names); i++)
        if (strcmp(rest, names[i]) == 0) return true;
    return engram_blob_is_path(rest) || engram_cold_is_path(rest);
}

static engram_status spare_memory(engram_store *store, engram_error *err)
{
    return engram_sql_script(store, "PRAGMA cache_size = -512", err);
}

static engram_status check_writable(engram_store *store, engram_error *err)
{
    if (sqlite3_db_readonly(sqlite_of(store)->db, "main") == 1)
        return engram_fail(err, ENGRAM_ERR_IO, "%s: the store is read-only", store->path);
    if (!store->outdated) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_FULL,
                       "%s: there is no room to upgrade the store; deleting kv/ makes some",
                       store->folder);
}

static engram_status begin(engram_store *store, bool writes, engram_error *err)
{
    const char *sql = writes ? "BEGIN IMMEDIATE" : "BEGIN";
    return engram_sql_run(store, store->depth > 0 ? "SAVEPOINT part" : sql, NULL, err);
}

/* After a full disk or an I/O error, SQLite may already have undone the whole transaction. */
static bool is_sound(const engram_store *store)
{
    return !sqlite3_get_autocommit(sqlite_of(store)->db);
}

const engram_backend engram_backend_sqlite = {
    .dialect = SQL_SQLITE,
    .open = open_catalogue,
    .close = close_catalogue,
    .spare_memory = spare_memory,
    .check_writable = check_writable,
    .compact = engram_sqlite_compact,
    .erase = engram_sqlite_erase,
    .verify = engram_sqlite_verify,
    .reindex = engram_sqlite_reindex,
    .begin = begin,
    .is_sound = is_sound,
    .statements = &engram_sqlite_statements,
    .words = &engram_sqlite_words,
    .blobs = &engram_sqlite_blobs,
};
