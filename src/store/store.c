#include "store/store.h"

#include "base/file.h"
#include "store/blobs.h"
#include "store/schema.h"
#include "store/sql.h"
#include "store/words.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define CATALOGUE "/engram.db"

enum { PAUSE_MS = 10, MOMENT_MS = 100, NOTICE_MS = 3000, PATIENCE_MS = 10 * 60 * 1000 };

static int wait_for_writer(void *user, int n_tries)
{
    const engram_store *store = user;
    int waited = n_tries * PAUSE_MS;
    if (waited >= (store->patient ? PATIENCE_MS : MOMENT_MS) || engram_cancelled(store->observer))
        return false;
    if (waited == NOTICE_MS)
        engram_warn(store->observer, "waiting for another process to finish writing to %s",
                    store->folder);
    sqlite3_sleep(PAUSE_MS);
    return true;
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

static engram_status open_catalogue(engram_store *store, bool create, engram_error *err)
{
    /* Closing a descriptor drops all of the process's locks on its file, so no other thread may get
     * as far as locking the new one. */
    static pthread_mutex_t creating = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&creating);
    engram_status st = create ? create_private(store, err) : ENGRAM_OK;
    pthread_mutex_unlock(&creating);
    if (st != ENGRAM_OK) return st;
    if (access(store->path, R_OK) != 0) return engram_fail_errno(err, store->path);

    int code =
        sqlite3_open_v2(store->path, &store->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    if (code != SQLITE_OK) return engram_sql_fail(store, code, err);
    sqlite3_busy_handler(store->db, wait_for_writer, store);
    st = engram_sql_script(store,
                           "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;"
                           "PRAGMA cache_size = -16384; PRAGMA journal_size_limit = 16777216",
                           err);
    if (st == ENGRAM_OK) st = engram_words_attach(store, err);
    return st == ENGRAM_OK ? engram_schema_ensure(store, create, err) : st;
}

engram_status engram_store_open(const char *folder, bool create, engram_lexicon lexicon,
                                const engram_observer *observer, engram_store **out,
                                engram_error *err)
{
    *out = NULL;
    engram_store *store = calloc(1, sizeof *store);
    if (!store) return engram_fail_nomem(err);
    store->observer = observer;
    store->lexicon = lexicon;
    store->patient = true;
    store->folder = strdup(folder);
    store->path = engram_format("%s" CATALOGUE, folder);

    engram_status st =
        store->folder && store->path ? open_catalogue(store, create, err) : engram_fail_nomem(err);
    if (st == ENGRAM_OK)
        *out = store;
    else
        engram_store_close(store);
    return st;
}

void engram_store_close(engram_store *store)
{
    if (!store) return;
    engram_sql_finalise(store);
    sqlite3_close(store->db);
    free(store->folder);
    free(store->path);
    free(store);
}

engram_status engram_store_spare_memory(engram_store *store, engram_error *err)
{
    return engram_sql_script(store, "PRAGMA cache_size = -512", err);
}

engram_status engram_store_check_writable(engram_store *store, engram_error *err)
{
    if (sqlite3_db_readonly(store->db, "main") == 1)
        return engram_fail(err, ENGRAM_ERR_IO, "%s: the store is read-only", store->path);
    if (!store->outdated) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_FULL,
                       "%s: there is no room to upgrade the store; deleting kv/ makes some",
                       store->folder);
}

bool engram_store_owns(const char *rest)
{
    static const char *const names[] = {CATALOGUE, CATALOGUE "-wal", CATALOGUE "-shm",
                                        CATALOGUE "-journal"};
    for (size_t i = 0; i < ENGRAM_COUNT(names); i++)
        if (strcmp(rest, names[i]) == 0) return true;
    return engram_blob_is_path(rest);
}

engram_status engram_store_begin(engram_store *store, engram_access access, engram_error *err)
{
    const char *sql = access == ENGRAM_TO_READ ? "BEGIN" : "BEGIN IMMEDIATE";
    store->patient = access != ENGRAM_TO_WRITE_NOW;
    engram_status st = engram_sql_run(store, store->depth > 0 ? "SAVEPOINT part" : sql, NULL, err);
    store->patient = true;
    if (st == ENGRAM_OK) store->depth++;
    return st;
}

static engram_status commit(engram_store *store, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    if (store->searchable_changed)
        st = engram_sql_run(
            store, "UPDATE settings SET value = value + 1 WHERE name = 'generation'", NULL, err);
    return st == ENGRAM_OK ? engram_sql_run(store, "COMMIT", NULL, err) : st;
}

engram_status engram_store_end(engram_store *store, engram_status outcome, engram_error *err)
{
    bool inner = --store->depth > 0;
    /* After a full disk or an I/O error, SQLite may already have undone the whole transaction. */
    bool live = !sqlite3_get_autocommit(store->db);
    if (outcome == ENGRAM_OK && !live)
        outcome = engram_fail(err, ENGRAM_ERR_IO, "%s: an error undid the change", store->path);
    if (outcome == ENGRAM_OK)
        outcome = inner ? engram_sql_run(store, "RELEASE part", NULL, err) : commit(store, err);
    if (outcome != ENGRAM_OK && !sqlite3_get_autocommit(store->db))
        engram_sql_script(store, inner ? "ROLLBACK TO part; RELEASE part" : "ROLLBACK", NULL);
    if (!inner) store->searchable_changed = false;
    return outcome;
}

engram_status engram_store_get_setting(engram_store *store, const char *name, engram_buffer *value,
                                       engram_error *err)
{
    sql_rows rows = engram_sql_query(store, "SELECT value FROM settings WHERE name = ?1",
                                     SQL_ARGS(sql_text(name)));
    if (engram_sql_next(&rows)) engram_buffer_puts(value, sql_column_text(&rows, 0));
    return engram_sql_end(&rows, engram_buffer_status(value, err), err);
}

engram_status engram_store_set_setting(engram_store *store, const char *name, const char *value,
                                       engram_error *err)
{
    return engram_sql_run(store, "INSERT OR REPLACE INTO settings VALUES(?1, ?2)",
                          SQL_ARGS(sql_text(name), sql_text(value)), err);
}

engram_status engram_store_get_reader(engram_store *store, int64_t *reader, engram_error *err)
{
    return engram_sql_scalar(store, "SELECT value FROM settings WHERE name = 'reader'", NULL,
                             reader, err);
}

engram_status engram_store_set_reader(engram_store *store, int64_t reader, int64_t lens_reader,
                                      engram_error *err)
{
    return engram_sql_run(store,
                          "INSERT OR REPLACE INTO settings VALUES('reader', ?1), ('lens', ?2)",
                          SQL_ARGS(sql_int(reader), sql_int(lens_reader)), err);
}

engram_status engram_store_generation(engram_store *store, int64_t *out, engram_error *err)
{
    return engram_sql_scalar(store, "SELECT value FROM settings WHERE name = 'generation'", NULL,
                             out, err);
}

engram_status engram_store_count(engram_store *store, engram_stats *stats, engram_error *err)
{
    sql_rows rows = engram_sql_query(
        store,
        "WITH chosen AS (SELECT value FROM settings WHERE name = 'reader'),"
        " lens AS (SELECT value FROM settings WHERE name = 'lens')"
        " SELECT * FROM (SELECT count(*), sum(n_bytes) FROM documents),"
        " (SELECT count(*), sum(NOT EXISTS (SELECT 1 FROM readings"
        "    WHERE passage = digest AND reader IN chosen)) FROM passages),"
        " (SELECT sum(n_tokens * (reader IN chosen)), sum(length(keys)) FROM readings"
        "    WHERE reader IN (SELECT value FROM settings WHERE name IN ('reader', 'lens'))),"
        " (SELECT count(*), sum(n_bytes) FROM kv WHERE kind = 0),"
        " (SELECT sum(n_bytes) FROM kv WHERE kind = 1),"
        " (SELECT total(length(keys)) + (SELECT total(length(vector)) FROM imports)"
        "    FROM readings WHERE n_tokens = 0),"
        " (SELECT count(*) FROM verdicts),"
        " (SELECT count(*) FROM passages WHERE"
        "    EXISTS (SELECT 1 FROM readings WHERE passage = digest AND reader IN chosen) AND"
        "    NOT EXISTS (SELECT 1 FROM readings WHERE passage = digest AND reader IN lens))",
        NULL);
    uint64_t *columns[] = {
        &stats->n_documents,    &stats->n_text_bytes,       &stats->n_passages,
        &stats->n_unread,       &stats->n_tokens,           &stats->n_key_bytes,
        &stats->n_passage_kv,   &stats->n_passage_kv_bytes, &stats->n_prefix_kv_bytes,
        &stats->n_vector_bytes, &stats->n_verdicts,         &stats->n_partly_read,
    };
    if (engram_sql_next(&rows))
        for (size_t i = 0; i < ENGRAM_COUNT(columns); i++)
            *columns[i] = sql_column_size(&rows, (int)i);
    return engram_sql_end(&rows, ENGRAM_OK, err);
}

engram_status engram_store_compact(engram_store *store, uint64_t *n_freed, engram_error *err)
{
    static const char size[] =
        "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
    int64_t before = 0, after = 0;
    engram_status st = engram_sql_scalar(store, size, NULL, &before, err);
    if (st == ENGRAM_OK)
        st = engram_sql_script(store, "INSERT INTO terms(terms) VALUES('optimize'); VACUUM", err);
    if (st == ENGRAM_OK) st = engram_sql_scalar(store, size, NULL, &after, err);
    if (st == ENGRAM_OK && after < before) *n_freed += (uint64_t)(before - after);
    return st;
}
