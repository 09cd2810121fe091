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

/* Opens the database, as an onlooker if there is a hindrance. Returns SQLite's code. */
static int connect_to(engram_store *store, const char *path, engram_status hindrance)
{
    sqlite3 **db = &sqlite_of(store)->db;
    const char *vfs = engram_sqlite_vfs();
    if (!vfs) return SQLITE_NOMEM;
    int code = hindrance != ENGRAM_OK
                   ? engram_sqlite_look_on(store, hindrance)
                   : sqlite3_open_v2(path, db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, vfs);
    if (code == SQLITE_OK) code = sqlite3_busy_handler(*db, wait_for_writer, store);
    if (code != SQLITE_OK) return code;
    return sqlite3_create_function(*db, "octet_length", 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC, NULL,
                                   octet_length, NULL, NULL);
}

static void disconnect(sqlite_connection *c)
{
    engram_sqlite_finalise(c);
    sqlite3_close(c->db);
    *c = (sqlite_connection){0};
}

/* The first read is what opens the log, and so what finds that it cannot. */
static engram_status reach(engram_store *store, engram_status hindrance, int64_t *version,
                           engram_error *err)
{
    int code = connect_to(store, store->path, hindrance);
    if (code != SQLITE_OK) return engram_sqlite_fail(store, code, err);
    return engram_sql_scalar(store, "PRAGMA user_version", NULL, version, err);
}

static bool is_forbidden(const engram_store *store)
{
    int code = sqlite3_errcode(sqlite_of(store)->db);
    return (code == SQLITE_READONLY || code == SQLITE_CANTOPEN) &&
           faccessat(AT_FDCWD, store->folder, W_OK, AT_EACCESS) != 0;
}

static engram_status prepare_connection(engram_store *store, bool create, engram_error *err)
{
    sqlite_connection *c = sqlite_of(store);
    int64_t version = 0;
    engram_status st = reach(store, ENGRAM_OK, &version, err);
    if (st == ENGRAM_ERR_FULL || (st != ENGRAM_OK && is_forbidden(store))) {
        disconnect(c);
        st = reach(store, st == ENGRAM_ERR_FULL ? st : ENGRAM_ERR_IO, &version, err);
    }
    if (st == ENGRAM_OK) st = engram_sqlite_check_version(store, version, err);
    if (st == ENGRAM_OK)
        st = engram_sql_script(
            store,
            "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON;"
            "PRAGMA cache_size = -16384; PRAGMA journal_size_limit = 16777216",
            err);
    if (st == ENGRAM_OK) st = engram_sqlite_attach_words(store, err);
    if (st == ENGRAM_OK) st = engram_sqlite_ensure_schema(store, create, err);

    bool is_refused = st == ENGRAM_ERR_UNSUPPORTED || st == ENGRAM_ERR_INVALID;
    if (is_refused && engram_sqlite_has_log(store)) engram_sqlite_spare_log(c);
    c->is_ready = st == ENGRAM_OK;
    return st;
}

static bool is_idle(const engram_store *store)
{
    const sqlite_connection *c = sqlite_of(store);
    for (sqlite3_stmt *s = NULL; (s = sqlite3_next_stmt(c->db, s));)
        if (sqlite3_stmt_busy(s)) return false;
    return store->depth == 0 && c->is_ready;
}

/* The old connection stays if a new one cannot be made. */
static engram_status refresh(engram_store *store, engram_error *err)
{
    if (!engram_sqlite_should_reconnect(store) || !is_idle(store)) return ENGRAM_OK;
    engram_store before = *store;
    sqlite_connection *fresh = calloc(1, sizeof *fresh);
    if (!fresh) return engram_fail_nomem(err);
    store->connection = fresh;
    store->outdated = store->is_before_v7 = false;
    engram_status st = prepare_connection(store, false, err);
    sqlite_connection *spare = st == ENGRAM_OK ? before.connection : fresh;
    if (st != ENGRAM_OK) *store = before;
    disconnect(spare);
    free(spare);
    return st;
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
    return prepare_connection(store, create, err);
}

engram_status engram_sqlite_open_scratch(engram_store **out, engram_error *err)
{
    *out = NULL;
    engram_store *store = engram_store_create(&engram_backend_sqlite);
    if (!store) return engram_fail_nomem(err);
    store->connection = calloc(1, sizeof(sqlite_connection));
    store->path = strdup("SQLite");
    int code =
        store->connection && store->path ? connect_to(store, ":memory:", ENGRAM_OK) : SQLITE_NOMEM;
    engram_status st = code == SQLITE_OK ? ENGRAM_OK : engram_sqlite_fail(store, code, err);
    if (st == ENGRAM_OK)
        *out = store;
    else
        engram_store_close(store);
    return st;
}

static void close_catalogue(engram_store *store)
{
    sqlite_connection *c = sqlite_of(store);
    if (!c) return;
    bool is_ours = c->is_ready && c->has_written;
    disconnect(c);
    free(c);
    if (is_ours) engram_sqlite_keep_reserve(store); /* now that the log has made way */
}

bool engram_store_owns(const char *rest)
{
    static const char *const names[] = {CATALOGUE, CATALOGUE "-wal", CATALOGUE "-shm",
                                        CATALOGUE "-journal", ENGRAM_RESERVE_FILE};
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
    if (sqlite_of(store)->onlooker.hindrance == ENGRAM_ERR_FULL)
        return engram_fail(err, ENGRAM_ERR_FULL, "%s: the disk is full", store->path);
    if (sqlite3_db_readonly(sqlite_of(store)->db, "main") == 1)
        return engram_fail(err, ENGRAM_ERR_IO, "%s: the store is read-only", store->path);
    if (!store->outdated) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_FULL,
                       "%s: there is no room to upgrade the store; deleting kv/ makes some",
                       store->folder);
}

static engram_status begin(engram_store *store, bool writes, engram_error *err)
{
    if (store->depth > 0) return engram_sql_run(store, "SAVEPOINT part", NULL, err);
    engram_status st = refresh(store, err);
    if (st != ENGRAM_OK) return st;
    if (!writes) return engram_sql_run(store, "BEGIN", NULL, err);
    if (sqlite_of(store)->onlooker.hindrance != ENGRAM_OK) return check_writable(store, err);
    sqlite_of(store)->has_written = true;
    return engram_sql_run(store, "BEGIN IMMEDIATE", NULL, err);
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
    .refresh = refresh,
    .make_room = engram_sqlite_make_room,
    .begin = begin,
    .confirm = engram_sqlite_confirm,
    .is_sound = is_sound,
    .statements = &engram_sqlite_statements,
    .words = &engram_sqlite_words,
    .blobs = &engram_sqlite_blobs,
};
