/* The word index, in FTS5. */
#include "store/words.h"

#include "store/sqlite/internal.h"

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

engram_status engram_sqlite_attach_words(engram_store *store, engram_error *err)
{
    int code =
        sqlite3_create_function(sqlite_of(store)->db, "terms_of", 2,
                                SQLITE_UTF8 | SQLITE_DIRECTONLY, store, terms_of, NULL, NULL);
    return code == SQLITE_OK ? ENGRAM_OK : engram_sqlite_fail(store, code, err);
}

engram_status engram_sqlite_set_words_aside(engram_store *store, engram_error *err)
{
    engram_status st =
        engram_sql_script(store, "CREATE VIRTUAL TABLE temp." ENGRAM_WORDS_TABLE, err);
    if (st == ENGRAM_OK) st = engram_store_begin(store, ENGRAM_TO_READ, err);
    return st == ENGRAM_OK ? engram_store_end(store, engram_words_fill(store, err), err) : st;
}

static engram_status add(engram_store *store, int64_t passage, const char *title, const char *text,
                         size_t size, engram_error *err)
{
    return engram_sql_run(store, "INSERT INTO terms(rowid, words) VALUES(?1, terms_of(?2, ?3))",
                          SQL_ARGS(sql_int(passage), sql_text(title), sql_chars(text, size)), err);
}

static engram_status remove_words(engram_store *store, int64_t document, engram_error *err)
{
    return engram_sql_run(store,
                          "INSERT INTO terms(terms, rowid, words) SELECT 'delete', id,"
                          " terms_of(title, text) FROM titled_passages WHERE document = ?1",
                          SQL_ARGS(sql_int(document)), err);
}

/* FTS5 does nothing at all if its list of segments is damaged, so it is given an empty one first.
 * Some builds of SQLite forbid that, and a sound index does not need it. */
static engram_status clear(engram_store *store, engram_error *err)
{
    engram_sql_script(store, "REPLACE INTO terms_data VALUES(10, zeroblob(7))", NULL);
    return engram_sql_script(store, "INSERT INTO terms(terms) VALUES('delete-all')", err);
}

const engram_word_ops engram_sqlite_words = {
    .add = add,
    .remove = remove_words,
    .clear = clear,
    .verify = engram_sqlite_verify_words,
    .match = engram_sqlite_match,
    .stem = engram_sqlite_stem,
    .add_fields = engram_sqlite_add_fields,
};
