/* The index keeps no text, and FTS5 must be told a passage's very terms to forget it. Hence the
 * index names the lexicon that made it, and is made again for any other. */
#include "store/words.h"

#include "store/schema.h"
#include "store/sql.h"

engram_status engram_words_of_passage(engram_store *store, const char *title, const char *text,
                                      size_t size, engram_buffer *stems, engram_error *err)
{
    engram_buffer terms = {0};
    store->lexicon.put_terms(title, strlen(title), &terms);
    store->lexicon.put_terms(text, size, &terms);
    engram_status st = terms.failed ? engram_fail_nomem(err)
                                    : store->backend->words->stem(store, &terms, stems, err);
    engram_buffer_free(&terms);
    return st;
}

typedef struct {
    uint64_t done, total;
} progress;

static engram_status add_passage(const sql_rows *row, void *user, engram_error *err)
{
    progress *p = user;
    engram_store *store = row->store;
    sql_value text = sql_column_blob(row, 2);
    engram_status st = store->backend->words->add(
        store, sql_column_int(row, 0), sql_column_text(row, 1), text.bytes, text.size, err);
    p->done += text.size;
    engram_progress(store->observer, "Indexing words again", "bytes", p->done, p->total);
    return st == ENGRAM_OK ? engram_poll(store->observer, err) : st;
}

/* One passage at a time, so that it can be cancelled. */
engram_status engram_words_fill(engram_store *store, engram_error *err)
{
    int64_t total = 0;
    engram_status st =
        engram_sql_scalar(store, "SELECT sum(n_bytes) FROM documents", NULL, &total, err);
    if (st != ENGRAM_OK) return st;
    return engram_sql_scan(store, ENGRAM_TITLED_PASSAGES, add_passage,
                           &(progress){0, (uint64_t)total}, err);
}

engram_status engram_words_renew(engram_store *store, engram_error *err)
{
    bool current = false;
    engram_status st = engram_schema_check_current(store, err);
    if (st == ENGRAM_OK) st = engram_words_are_current(store, &current, err);
    if (st != ENGRAM_OK || current) return st;
    st = store->backend->words->clear(store, err);
    if (st == ENGRAM_OK) st = engram_words_fill(store, err);
    if (st != ENGRAM_OK) return st;
    return engram_store_set_setting(store, "lexicon", store->lexicon.version, err);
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
