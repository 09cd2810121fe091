#include "store/documents.h"

#include "store/conversations.h"
#include "store/kv.h"
#include "store/sql.h"
#include "store/words.h"

/* Takes away all that a document consists of, but leaves its row. */
static engram_status empty_document(engram_store *store, int64_t id, engram_error *err)
{
    static const char *const steps[] = {
        "INSERT OR IGNORE INTO orphans SELECT digest FROM passages WHERE document = ?1",
        "DELETE FROM passages WHERE document = ?1",
        "DELETE FROM fields WHERE document = ?1",
        "DELETE FROM imports WHERE document = ?1",
        "DELETE FROM transcripts WHERE document = ?1",
    };
    store->searchable_changed = true;
    engram_status st = engram_words_remove(store, id, err);
    if (st != ENGRAM_OK) return st;
    return engram_sql_run_all(store, steps, ENGRAM_COUNT(steps), SQL_ARGS(sql_int(id)), err);
}

/* A scalar gives one field, an array of scalars one for each, and nested objects dotted keys.
 * Data frames write 7 as 7.0, so that has a field for each spelling. */
static engram_status index_fields(engram_store *store, const engram_stored_document *document,
                                  engram_error *err)
{
    if (strcmp(document->metadata, "{}") == 0) return ENGRAM_OK;
    return engram_sql_run(
        store,
        "WITH RECURSIVE node(name, type, value) AS ("
        "  SELECT key, type, value FROM json_each(?2) UNION ALL"
        "  SELECT iif(node.type = 'array', name, name || '.' || child.key), child.type, child.value"
        "  FROM node, json_each(iif(node.type IN ('array', 'object'), node.value, '[]')) child)"
        " INSERT OR IGNORE INTO fields"
        " SELECT ?1, name || '=' || iif(type IN ('true', 'false', 'null'), type, value)"
        " FROM node WHERE type NOT IN ('array', 'object')"
        " UNION ALL SELECT ?1, name || '=' || CAST(value AS INTEGER)"
        " FROM node WHERE type = 'real' AND value = CAST(value AS INTEGER)",
        SQL_ARGS(sql_int(document->id), sql_text(document->metadata)), err);
}

engram_status engram_store_put_document(engram_store *store, engram_stored_document *document,
                                        engram_error *err)
{
    engram_stored_document *d = document;
    engram_status st = engram_words_renew(store, err);
    if (st == ENGRAM_OK && d->id) st = empty_document(store, d->id, err);
    if (st == ENGRAM_OK)
        st = engram_sql_run(
            store, "INSERT OR REPLACE INTO documents VALUES(?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
            SQL_ARGS(d->id ? sql_int(d->id) : sql_text(NULL), sql_text(d->name), sql_text(d->space),
                     sql_digest(&d->digest), sql_size(d->n_bytes), sql_int(d->modified),
                     sql_text(d->title), sql_text(d->metadata)),
            err);
    if (st != ENGRAM_OK) return st;
    d->id = sqlite3_last_insert_rowid(store->db);
    return index_fields(store, d, err);
}

engram_status engram_store_put_passage(engram_store *store, const engram_stored_passage *passage,
                                       engram_error *err)
{
    const engram_stored_passage *p = passage;
    store->searchable_changed = true;
    engram_status st = engram_sql_run(
        store, "INSERT INTO passages VALUES(NULL, ?1, ?2, ?3, ?4, ?5, ?6)",
        SQL_ARGS(sql_int(p->document), sql_size(p->ordinal), sql_size(p->first_line),
                 sql_size(p->last_line), sql_digest(&p->digest), sql_chars(p->text, p->size)),
        err);
    if (st != ENGRAM_OK) return st;
    return engram_words_add(store, sqlite3_last_insert_rowid(store->db), p->title, p->text, p->size,
                            err);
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
            st = engram_store_unlink_prefixes(store, id, NULL, &tally->n_bytes_freed, err);
        if (st == ENGRAM_OK)
            st = engram_sql_run_all(store, steps, ENGRAM_COUNT(steps), SQL_ARGS(sql_int(id)), err);
        if (st == ENGRAM_OK) tally->n_removed++;
    }
    return st;
}
