/* The index keeps no text, so to forget a passage it must be told the very terms that it was given.
 * Hence it names the lexicon that made it, and is made again for any other. */
#include "store/words.h"

#include "store/schema.h"
#include "store/sql.h"

static void terms_of(sqlite3_context *call, int n_args, sqlite3_value **args)
{
    const engram_store *store = sqlite3_user_data(call);
    engram_buffer terms = {0};
    for (int i = 0; i < n_args; i++) {
        const char *text = (const char *)sqlite3_value_text(args[i]);
        if (text) store->lexicon.put_terms(text, (size_t)sqlite3_value_bytes(args[i]), &terms);
    }
    if (terms.failed)
        sqlite3_result_error_nomem(call);
    else
        sqlite3_result_text64(call, engram_buffer_text(&terms), terms.size, SQLITE_TRANSIENT,
                              SQLITE_UTF8);
    engram_buffer_free(&terms);
}

engram_status engram_words_attach(engram_store *store, engram_error *err)
{
    int code = sqlite3_create_function(store->db, "terms_of", 2, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                                       store, terms_of, NULL, NULL);
    return code == SQLITE_OK ? ENGRAM_OK : engram_sql_fail(store, code, err);
}

engram_status engram_words_add(engram_store *store, int64_t passage, const char *title,
                               const char *text, size_t size, engram_error *err)
{
    return engram_sql_run(store, "INSERT INTO terms(rowid, words) VALUES(?1, terms_of(?2, ?3))",
                          SQL_ARGS(sql_int(passage), sql_text(title), sql_chars(text, size)), err);
}

/* One passage at a time, so that it can be cancelled. */
static engram_status fill(engram_store *store, engram_error *err)
{
    int64_t total = 0;
    uint64_t done = 0;
    engram_status st =
        engram_sql_scalar(store, "SELECT sum(n_bytes) FROM documents", NULL, &total, err);
    sql_rows rows =
        engram_sql_query(store, "SELECT id, title, text FROM titled_passages ORDER BY id", NULL);
    while (st == ENGRAM_OK && engram_sql_next(&rows)) {
        sql_value text = sql_column_blob(&rows, 2);
        st = engram_words_add(store, sql_column_int(&rows, 0), sql_column_text(&rows, 1),
                              text.bytes, text.size, err);
        done += text.size;
        engram_progress(store->observer, "Indexing words again", "bytes", done, (uint64_t)total);
        if (st == ENGRAM_OK) st = engram_poll(store->observer, err);
    }
    return engram_sql_end(&rows, st, err);
}

engram_status engram_words_renew(engram_store *store, engram_error *err)
{
    bool current = false;
    engram_status st = engram_schema_check_current(store, err);
    if (st == ENGRAM_OK) st = engram_words_are_current(store, &current, err);
    if (st != ENGRAM_OK || current) return st;
    st = engram_sql_script(store, "INSERT INTO terms(terms) VALUES('delete-all')", err);
    if (st == ENGRAM_OK) st = fill(store, err);
    if (st != ENGRAM_OK) return st;
    return engram_sql_run(store, "INSERT OR REPLACE INTO settings VALUES('lexicon', ?1)",
                          SQL_ARGS(sql_text(store->lexicon.version)), err);
}

engram_status engram_words_set_aside(engram_store *store, engram_error *err)
{
    engram_status st =
        engram_sql_script(store, "CREATE VIRTUAL TABLE temp." ENGRAM_WORDS_TABLE, err);
    if (st == ENGRAM_OK) st = engram_store_begin(store, ENGRAM_TO_READ, err);
    return st == ENGRAM_OK ? engram_store_end(store, fill(store, err), err) : st;
}

engram_status engram_words_are_current(engram_store *store, bool *out, engram_error *err)
{
    int64_t found = 0;
    engram_status st =
        engram_sql_scalar(store, "SELECT 1 FROM settings WHERE name = 'lexicon' AND value = ?1",
                          SQL_ARGS(sql_text(store->lexicon.version)), &found, err);
    *out = found;
    return st;
}

engram_status engram_words_remove(engram_store *store, int64_t document, engram_error *err)
{
    return engram_sql_run(store,
                          "INSERT INTO terms(terms, rowid, words) SELECT 'delete', id,"
                          " terms_of(title, text) FROM titled_passages WHERE document = ?1",
                          SQL_ARGS(sql_int(document)), err);
}
