#include "store/documents.h"

#include "store/conversations.h"
#include "store/kv.h"
#include "store/sql.h"
#include "store/words.h"

/* Takes away all that a document consists of, but leaves its row. */
static engram_status empty_document(engram_store *store, int64_t id, engram_error *err)
{
    static const char *const steps[] = {
        ("INSERT INTO orphans SELECT digest FROM passages WHERE document = ?1"
         " ON CONFLICT DO NOTHING"),
        "DELETE FROM passages WHERE document = ?1",
        "DELETE FROM fields WHERE document = ?1",
        "DELETE FROM imports WHERE document = ?1",
        "DELETE FROM transcripts WHERE document = ?1",
    };
    store->searchable_changed = true;
    engram_status st = store->backend->words->remove(store, id, err);
    if (st != ENGRAM_OK) return st;
    return engram_sql_run_all(store, steps, ENGRAM_COUNT(steps), SQL_ARGS(sql_int(id)), err);
}

engram_status engram_store_put_document(engram_store *store, engram_stored_document *document,
                                        engram_error *err)
{
    static const char add[] =
        "INSERT INTO documents(name, space, digest, n_bytes, modified, title, metadata)"
        " VALUES(?1, ?2, ?3, ?4, ?5, ?6, ?7)";
    static const char replace[] = "UPDATE documents SET name = ?1, space = ?2, digest = ?3,"
                                  " n_bytes = ?4, modified = ?5, title = ?6, metadata = ?7"
                                  " WHERE id = ?8";
    engram_stored_document *d = document;
    const sql_value *args = SQL_ARGS(sql_text(d->name), sql_text(d->space), sql_digest(&d->digest),
                                     sql_size(d->n_bytes), sql_int(d->modified), sql_text(d->title),
                                     sql_text(d->metadata), sql_int(d->id));
    engram_status st = engram_words_renew(store, err);
    if (st == ENGRAM_OK && d->id) st = empty_document(store, d->id, err);
    if (st == ENGRAM_OK)
        st = d->id ? engram_sql_run(store, replace, args, err)
                   : engram_sql_insert(store, add, args, &d->id, err);
    if (st != ENGRAM_OK || strcmp(d->metadata, "{}") == 0) return st;
    return store->backend->words->add_fields(store, d->id, d->metadata, err);
}

engram_status engram_store_set_metadata(engram_store *store, int64_t document, const char *metadata,
                                        const engram_digest *digest, engram_error *err)
{
    static const char *const steps[] = {
        "UPDATE documents SET metadata = ?2, digest = ?3 WHERE id = ?1",
        "DELETE FROM fields WHERE document = ?1",
    };
    store->searchable_changed = true;
    engram_status st = engram_sql_run_all(
        store, steps, ENGRAM_COUNT(steps),
        SQL_ARGS(sql_int(document), sql_text(metadata), sql_digest(digest)), err);
    return st == ENGRAM_OK ? store->backend->words->add_fields(store, document, metadata, err) : st;
}

engram_status engram_store_put_passage(engram_store *store, const engram_stored_passage *passage,
                                       engram_error *err)
{
    const engram_stored_passage *p = passage;
    store->searchable_changed = true;
    int64_t id = 0;
    engram_status st = engram_sql_insert(
        store,
        "INSERT INTO passages(document, ordinal, first_line, last_line, digest, text)"
        " VALUES(?1, ?2, ?3, ?4, ?5, ?6)",
        SQL_ARGS(sql_int(p->document), sql_size(p->ordinal), sql_size(p->first_line),
                 sql_size(p->last_line), sql_digest(&p->digest), sql_chars(p->text, p->size)),
        &id, err);
    if (st != ENGRAM_OK) return st;
    return store->backend->words->add(store, id, p->title, p->text, p->size, err);
}

engram_status engram_store_remove_documents(engram_store *store, const engram_buffer *ids,
                                            engram_tally *tally, engram_error *err)
{
    static const char *const steps[] = {
        "DELETE FROM origins WHERE document = ?1",
        "DELETE FROM verdicts WHERE document = ?1",
        "DELETE FROM documents WHERE id = ?1",
    };
    engram_status st = engram_words_renew(store, err);
    for (size_t i = 0; st == ENGRAM_OK && i < ids->size / sizeof(int64_t); i++) {
        int64_t id = ((const int64_t *)ids->data)[i];
        st = empty_document(store, id, err);
        if (st == ENGRAM_OK)
            st = engram_store_withdraw_message(store, id, &tally->n_bytes_freed, err);
        if (st == ENGRAM_OK)
            st = engram_store_withdraw_recalls(store, id, &tally->n_bytes_freed, err);
        if (st == ENGRAM_OK)
            st = engram_store_unlink_prefixes(store, id, NULL, &tally->n_bytes_freed, err);
        if (st == ENGRAM_OK)
            st = engram_sql_run_all(store, steps, ENGRAM_COUNT(steps), SQL_ARGS(sql_int(id)), err);
        if (st == ENGRAM_OK) tally->n_removed++;
    }
    return st;
}
