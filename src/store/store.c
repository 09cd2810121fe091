#include "store/store.h"

#include "store/address.h"
#include "store/sql.h"

#include <stdlib.h>
#include <time.h>

enum { PAUSE_MS = 10, MOMENT_MS = 100, NOTICE_MS = 3000, PATIENCE_MS = 10 * 60 * 1000 };

engram_store *engram_store_create(const engram_backend *backend)
{
    engram_store *store = malloc(sizeof *store);
    if (store) *store = (engram_store){.backend = backend, .patient = true};
    return store;
}

engram_status engram_store_open(const char *place, bool create, engram_lexicon lexicon,
                                const engram_observer *observer, engram_store **out,
                                engram_error *err)
{
    *out = NULL;
    engram_store *store = engram_store_create(
        engram_address_is_url(place) ? &engram_backend_postgres : &engram_backend_sqlite);
    if (!store) return engram_fail_nomem(err);
    store->observer = observer;
    store->lexicon = lexicon;
    engram_status st = store->backend->open(store, place, create, err);
    if (st == ENGRAM_OK)
        *out = store;
    else
        engram_store_close(store);
    return st;
}

void engram_store_close(engram_store *store)
{
    if (!store) return;
    store->backend->close(store);
    free(store->folder);
    free(store->path);
    free(store);
}

engram_status engram_store_spare_memory(engram_store *store, engram_error *err)
{
    return store->backend->spare_memory ? store->backend->spare_memory(store, err) : ENGRAM_OK;
}

engram_status engram_store_check_writable(engram_store *store, engram_error *err)
{
    return store->backend->check_writable(store, err);
}

engram_status engram_store_refresh(engram_store *store, engram_error *err)
{
    return store->backend->refresh ? store->backend->refresh(store, err) : ENGRAM_OK;
}

bool engram_store_make_room(engram_store *store)
{
    return store->backend->make_room && store->backend->make_room(store);
}

engram_status engram_store_compact(engram_store *store, uint64_t *n_freed, engram_error *err)
{
    uint64_t saved = 0;
    engram_status st = store->backend->compact(store, &saved, err);
    *n_freed += saved;
    return st;
}

engram_status engram_store_erase(engram_store *store, uint64_t *n_freed, engram_error *err)
{
    return store->backend->erase ? store->backend->erase(store, n_freed, err) : ENGRAM_OK;
}

bool engram_store_wait(const engram_store *store, int n_tries)
{
    int waited = n_tries * PAUSE_MS;
    if (waited >= (store->patient ? PATIENCE_MS : MOMENT_MS) || engram_cancelled(store->observer))
        return false;
    if (waited == NOTICE_MS)
        engram_warn(store->observer, "waiting for another process to finish writing to %s",
                    store->folder ? store->folder : store->path);
    nanosleep(&(struct timespec){.tv_nsec = PAUSE_MS * 1000000L}, NULL);
    return true;
}

engram_status engram_store_fail_busy(const engram_store *store, engram_error *err)
{
    if (engram_cancelled(store->observer)) return engram_poll(store->observer, err);
    return engram_fail(err, ENGRAM_ERR_IO, "%s: another process is writing to it", store->path);
}

engram_status engram_store_begin(engram_store *store, engram_access access, engram_error *err)
{
    store->patient = access != ENGRAM_TO_WRITE_NOW;
    engram_status st = store->backend->begin(store, access != ENGRAM_TO_READ, err);
    store->patient = true;
    if (st == ENGRAM_OK) store->depth++;
    return st;
}

static engram_status commit(engram_store *store, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    if (store->searchable_changed)
        st = engram_sql_run(
            store,
            "UPDATE settings SET value = CAST(value AS BIGINT) + 1 WHERE name = 'generation'", NULL,
            err);
    return st == ENGRAM_OK ? engram_sql_run(store, "COMMIT", NULL, err) : st;
}

/* The depth falls last, since a back end may connect again whenever it is 0. */
engram_status engram_store_end(engram_store *store, engram_status outcome, engram_error *err)
{
    bool inner = store->depth > 1;
    if (outcome != ENGRAM_ERR_CANCELLED && store->backend->confirm) {
        engram_status st = store->backend->confirm(store, err);
        if (st != ENGRAM_OK) outcome = st; /* which would explain any other failure */
    }
    if (outcome == ENGRAM_OK && !store->backend->is_sound(store))
        outcome = engram_fail(err, ENGRAM_ERR_IO, "%s: an error undid the change", store->path);
    if (outcome == ENGRAM_OK)
        outcome = inner ? engram_sql_run(store, "RELEASE part", NULL, err) : commit(store, err);
    if (outcome != ENGRAM_OK) /* which fails, harmlessly, if nothing is left to undo */
        engram_sql_script(store, inner ? "ROLLBACK TO part; RELEASE part" : "ROLLBACK", NULL);
    if (!inner) store->searchable_changed = false;
    store->depth--;
    return outcome;
}

bool engram_store_has_met_damage(const engram_store *store)
{
    return store->is_damaged;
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
    return engram_sql_run(store, "INSERT INTO settings VALUES(?1, ?2)" SQL_OR_SET,
                          SQL_ARGS(sql_text(name), sql_text(value)), err);
}

engram_status engram_store_get_reader(engram_store *store, int64_t *reader, engram_error *err)
{
    return engram_sql_scalar(store, "SELECT" SQL_SETTING("'reader'"), NULL, reader, err);
}

engram_status engram_store_set_reader(engram_store *store, int64_t reader, int64_t lens_reader,
                                      engram_error *err)
{
    return engram_sql_run(store,
                          "INSERT INTO settings VALUES('reader', ?1), ('lens', ?2)" SQL_OR_SET,
                          SQL_ARGS(sql_int(reader), sql_int(lens_reader)), err);
}

engram_status engram_store_generation(engram_store *store, int64_t *out, engram_error *err)
{
    return engram_sql_scalar(store, "SELECT" SQL_SETTING("'generation'"), NULL, out, err);
}

#define READER SQL_SETTING("'reader'")
#define LENS SQL_SETTING("'lens'")
#define READ_BY(reader)                                                                            \
    " EXISTS (SELECT 1 FROM readings WHERE passage = digest AND reader =" reader ")"

engram_status engram_store_count(engram_store *store, engram_stats *stats, engram_error *err)
{
    static const char sql[] =
        "SELECT * FROM (SELECT count(*), sum(n_bytes) FROM documents) AS texts,"
        " (SELECT count(*), count(*) FILTER (WHERE NOT" READ_BY(
            READER) ") FROM passages) AS parts,"
                    " (SELECT sum(n_tokens) FILTER (WHERE reader =" READER
                    "), sum(length(keys)) FROM readings"
                    "    WHERE reader IN (" READER "," LENS ")) AS codes,"
                    " (SELECT count(*), sum(n_bytes) FROM kv WHERE kind = 0) AS pieces,"
                    " (SELECT sum(n_bytes) FROM kv WHERE kind = 1) AS prefixes,"
                    " (SELECT coalesce(sum(length(keys)), 0) +"
                    "    (SELECT coalesce(sum(length(vector)), 0) FROM imports)"
                    "    FROM readings WHERE n_tokens = 0) AS prints,"
                    " (SELECT count(*) FROM verdicts) AS judged,"
                    " (SELECT count(*) FROM passages WHERE" READ_BY(READER) " AND NOT" READ_BY(
                        LENS) ") AS partly";
    sql_rows rows = engram_sql_query(store, sql, NULL);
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
