#include "store/soundness.h"

#include "store/sql.h"
#include "store/sqlite/scratch.h"
#include "store/words.h"

engram_status engram_store_verify(engram_store *store, engram_error *err)
{
    return store->backend->verify ? store->backend->verify(store, err) : ENGRAM_OK;
}

engram_status engram_store_reindex(engram_store *store, engram_error *err)
{
    return store->backend->reindex ? store->backend->reindex(store, err) : ENGRAM_OK;
}

#define WITH_METADATA "SELECT id, metadata FROM documents WHERE metadata != '{}'"

/* How many fields the list ?2 has, and how many of them the document ?1 has. */
#define COUNT_FIELDS(list)                                                                         \
    "SELECT count(*), count(*) FILTER (WHERE EXISTS (SELECT 1 FROM fields"                         \
    " WHERE document = ?1 AND field = wanted.value)) FROM " list

typedef struct {
    engram_store *scratch;
    int64_t n_wanted, n_found;
} field_count;

static engram_status count_fields(const sql_rows *row, void *user, engram_error *err)
{
    field_count *c = user;
    engram_buffer list = {0};
    engram_status st = engram_sqlite_list_fields(c->scratch, sql_column_text(row, 1), &list, NULL);
    if (st != ENGRAM_OK) {
        engram_buffer_free(&list);
        /* Metadata that no longer parses is a fault of the text's, which has its own check. */
        return st == ENGRAM_ERR_NOMEM ? engram_fail_nomem(err) : ENGRAM_OK;
    }
    const char *sql =
        sql_either(row->store, COUNT_FIELDS("json_each(?2) wanted"),
                   COUNT_FIELDS("json_array_elements_text(CAST(?2 AS json)) wanted(value)"));
    sql_rows rows = engram_sql_query(
        row->store, sql, SQL_ARGS(sql_int(sql_column_int(row, 0)), sql_text(list.data)));
    if (engram_sql_next(&rows)) {
        c->n_wanted += sql_column_int(&rows, 0);
        c->n_found += sql_column_int(&rows, 1);
    }
    st = engram_sql_end(&rows, engram_poll(row->store->observer, err), err);
    engram_buffer_free(&list);
    return st;
}

engram_status engram_store_verify_words(engram_store *store, bool *is_sound, engram_error *err)
{
    field_count c = {0};
    int64_t n_fields = 0;
    engram_status st = store->backend->words->verify(store, is_sound, err);
    if (st == ENGRAM_OK) st = engram_sqlite_open_scratch(&c.scratch, err);
    if (st == ENGRAM_OK) st = engram_sql_scan(store, WITH_METADATA, count_fields, &c, err);
    if (st == ENGRAM_OK)
        st = engram_sql_scalar(store, "SELECT count(*) FROM fields", NULL, &n_fields, err);
    engram_store_close(c.scratch);
    *is_sound &= c.n_found == c.n_wanted && c.n_found == n_fields;
    return st;
}

static engram_status add_fields(const sql_rows *row, void *user, engram_error *err)
{
    (void)user;
    return row->store->backend->words->add_fields(row->store, sql_column_int(row, 0),
                                                  sql_column_text(row, 1), err);
}

engram_status engram_store_remake_words(engram_store *store, engram_error *err)
{
    store->searchable_changed = true;
    engram_status st = store->backend->words->clear(store, err);
    if (st == ENGRAM_OK) st = engram_words_fill(store, err);
    if (st == ENGRAM_OK) st = engram_sql_run(store, "DELETE FROM fields", NULL, err);
    if (st != ENGRAM_OK) return st;
    return engram_sql_scan(
        store, sql_either(store, WITH_METADATA " AND json_valid(metadata)", WITH_METADATA),
        add_fields, NULL, err);
}

typedef struct {
    engram_entry_fn *visit;
    void *user;
} visitor;

static engram_status visit_entry(const sql_rows *row, void *user, engram_error *err)
{
    const visitor *v = user;
    sql_value bytes = sql_column_blob(row, 1);
    return v->visit(sql_column_int(row, 0), bytes.bytes, bytes.size, v->user, err);
}

engram_status engram_store_each_entry(engram_store *store, engram_entry_table table,
                                      engram_entry_fn *visit, void *user, engram_error *err)
{
    static const char *const sql[] = {"SELECT id, keys FROM readings",
                                      "SELECT id, profile FROM readers",
                                      "SELECT document, vector FROM imports"};
    return engram_sql_scan(store, sql[table], visit_entry, &(visitor){visit, user}, err);
}

/* Other rows refer to a reader's, so it stays, empty. */
engram_status engram_store_drop_entry(engram_store *store, engram_entry_table table, int64_t row,
                                      engram_error *err)
{
    static const char *const sql[] = {"DELETE FROM readings WHERE id = ?1",
                                      "UPDATE readers SET profile = ?2 WHERE id = ?1"};
    store->searchable_changed = true;
    return engram_sql_run(store, sql[table], SQL_ARGS(sql_int(row), sql_blob("", 0)), err);
}

engram_status engram_store_distrust_document(engram_store *store, int64_t document,
                                             engram_error *err)
{
    static const engram_digest none;
    return engram_sql_run(store, "UPDATE documents SET digest = ?2 WHERE id = ?1",
                          SQL_ARGS(sql_int(document), sql_digest(&none)), err);
}
