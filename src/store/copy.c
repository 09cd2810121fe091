/* Rows keep their ids, so nothing that refers to one has to change. What a back end holds in a form
 * of its own, which is its indexes of words and vectors and its blobs, is made again. */
#include "store/copy.h"

#include "store/kv.h"
#include "store/readings.h"
#include "store/sql.h"
#include "store/words.h"

enum { MAX_COLUMNS = 8 };

typedef struct table table;

typedef struct {
    engram_store *from, *to;
    bool with_kv;
    const table *table;
    engram_tally *tally;
    uint64_t done, total; /* bytes of text and of KV */
    size_t n_lost;        /* entries whose KV was missing */
} copier;

struct table {
    const char *select, *insert;
    const char *types; /* a letter for each column: integer, text or blob */
    /* Takes the place of a plain insertion; may be NULL. */
    engram_status (*put)(copier *c, const sql_value *row, engram_error *err);
};

static engram_status insert(copier *c, const sql_value *row, engram_error *err)
{
    return engram_sql_run(c->to, c->table->insert, row, err);
}

static void advance(copier *c, uint64_t n_bytes)
{
    c->done += n_bytes;
    if (c->done < c->total)
        engram_progress(c->from->observer, "copying", "bytes", c->done, c->total);
}

static engram_status put_document(copier *c, const sql_value *row, engram_error *err)
{
    c->tally->n_added++;
    return insert(c, row, err);
}

static engram_status put_passage(copier *c, const sql_value *row, engram_error *err)
{
    advance(c, row[0].size);
    return insert(c, row, err);
}

static engram_status put_reading(copier *c, const sql_value *row, engram_error *err)
{
    engram_digest passage = sql_value_digest(row[1]);
    return engram_store_put_reading(c->to, row[0].integer, &passage, (size_t)row[2].integer,
                                    &(engram_buffer){(void *)row[3].bytes, row[3].size}, err);
}

/* The budget has no say: if it is smaller here, `gc` will see to that. */
static engram_status put_kv(copier *c, const sql_value *row, engram_error *err)
{
    engram_digest key = sql_value_digest(row[0]);
    if (!c->with_kv) return ENGRAM_OK;
    engram_mapping kv;
    engram_error fault = {0};
    engram_status st = engram_store_get_kv(c->from, &key, &kv, &(double){0}, &fault);
    advance(c, (uint64_t)row[1].integer);
    if (st == ENGRAM_ERR_CORRUPT) {
        c->n_lost++;
        return ENGRAM_OK;
    }
    if (st == ENGRAM_OK)
        st = c->to->backend->blobs->put(c->to, &key, &(engram_buffer){(void *)kv.bytes, kv.size},
                                        &fault, &fault);
    engram_file_unmap(&kv);
    if (st == ENGRAM_OK) st = fault.code;
    if (st != ENGRAM_OK) return engram_fail(err, st, "%s", fault.message);
    c->tally->n_with_kv += row[2].bytes != NULL;
    return insert(c, row, err);
}

#define P2 "?1, ?2"
#define P3 P2 ", ?3"
#define P4 P3 ", ?4"
#define P5 P4 ", ?5"
#define P7 P5 ", ?6, ?7"
#define P8 P7 ", ?8"

/* `which` follows the SELECT, and `provided` the values. */
#define SOME_OF(name, columns, which, values, provided)                                            \
    "SELECT " columns " FROM " name which,                                                         \
        "INSERT INTO " name "(" columns ") SELECT " values provided
#define ALL_OF(name, columns, values) SOME_OF(name, columns, "", values, "")
#define HAS_KV " WHERE EXISTS (SELECT 1 FROM kv WHERE key = ?1)"

/* A store's generation, lexicon and name among cold objects are its own. */
static const table tables[] = {
    {SOME_OF("settings", "name, value",
             " WHERE name NOT IN ('generation', 'lexicon', 'cold_id', 'unscrubbed')", P2,
             " WHERE true" SQL_OR_SET),
     "tt"},
    {ALL_OF("documents", "id, name, space, digest, n_bytes, modified, title, metadata", P8),
     "ittbiitt", put_document},
    {ALL_OF("passages", "text, id, document, ordinal, first_line, last_line, digest", P7),
     "tiiiiib", put_passage},
    {ALL_OF("origins", "document, path, device", P3), "iti"},
    {ALL_OF("fields", "document, field", P2), "it"},
    {ALL_OF("verdicts", "id, document, question, is_right, time", P5), "iitii"},
    {ALL_OF("transcripts", "document, vocabulary, tokens", P3), "ibb"},
    {ALL_OF("trusted", "passage, origin", P2), "bt"},
    {ALL_OF("conversations", "id, name, system, n_turns, modified", P5), "ittii"},
    {ALL_OF("messages", "document, conversation, turn, role, time", P5), "iiiii"},
    {ALL_OF("readers", "id, maker, profile", P3), "ibb"},
    {SOME_OF("readings", "reader, passage, n_tokens, keys", " ORDER BY id", P4, ""), "ibib",
     put_reading},
    {ALL_OF("orphans", "passage", "?1"), "b"},
    {ALL_OF("printers", "id, reader, space, dim, kind, model, anchors, turn", P8), "iibittbi"},
    {ALL_OF("imports", "document, ordinal, printer, vector", P4), "iiib"},
    {ALL_OF("kv", "key, n_bytes, passage, kind, maker, cost_us, worth", P7), "bibibii", put_kv},
    {SOME_OF("sources", "key, document, used", "", P3, HAS_KV), "bii"},
    {SOME_OF("branches", "key, parent, bank, tokens, first, role, stem", " ORDER BY rowid", P7,
             HAS_KV),
     "bbibiib"},
};

static const table tables_of_v7[] = {
    {ALL_OF("attachments", "document, digest, bytes", P3), "ibb"},
    {ALL_OF("recalls", "document, conversation", P2), "ii"},
};

static engram_status copy_row(const sql_rows *row, void *user, engram_error *err)
{
    copier *c = user;
    sql_value values[MAX_COLUMNS + 1] = {0};
    for (int i = 0; c->table->types[i] != '\0'; i++) {
        char type = c->table->types[i];
        values[i] = type == 'i' ? sql_int(sql_column_int(row, i)) : sql_column_blob(row, i);
        if (type == 't') values[i].type = SQL_TEXT;
    }
    engram_status st = (c->table->put ? c->table->put : insert)(c, values, err);
    return st == ENGRAM_OK ? engram_poll(c->from->observer, err) : st;
}

static engram_status copy_tables(copier *c, const table *list, size_t n, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    for (c->table = list; st == ENGRAM_OK && c->table < list + n; c->table++)
        st = engram_sql_scan(c->from, c->table->select, copy_row, c, err);
    return st;
}

static engram_status check_empty(engram_store *store, engram_error *err)
{
    int64_t taken = 0;
    engram_status st =
        engram_sql_scalar(store,
                          "SELECT EXISTS (SELECT 1 FROM documents) OR EXISTS (SELECT 1 FROM kv) OR"
                          " EXISTS (SELECT 1 FROM readers) OR EXISTS (SELECT 1 FROM printers) OR"
                          " EXISTS (SELECT 1 FROM conversations)",
                          NULL, &taken, err);
    if (st != ENGRAM_OK || !taken) return st;
    return engram_fail(err, ENGRAM_ERR_CONFLICT,
                       "%s: a store is there already; copy to a new one, or merge with `export` "
                       "and `import`",
                       store->folder ? store->folder : store->path);
}

static engram_status copy_all(copier *c, engram_error *err)
{
    int64_t total = 0;
    engram_status st = check_empty(c->to, err);
    if (st == ENGRAM_OK)
        st = engram_sql_scalar(c->from,
                               "SELECT coalesce((SELECT sum(n_bytes) FROM documents), 0) +"
                               " (SELECT sum(n_bytes) FROM kv_usage)",
                               NULL, &total, err);
    c->total = (uint64_t)total;
    if (st == ENGRAM_OK) st = copy_tables(c, tables, ENGRAM_COUNT(tables), err);
    if (st == ENGRAM_OK)
        st = c->from->is_before_v7
                 ? engram_sql_run(c->to, "INSERT INTO recalls SELECT 0, id FROM conversations",
                                  NULL, err)
                 : copy_tables(c, tables_of_v7, ENGRAM_COUNT(tables_of_v7), err);
    if (st == ENGRAM_OK && total > 0)
        engram_progress(c->from->observer, "copying", "bytes", c->total, c->total);
    if (st == ENGRAM_OK) st = engram_words_fill(c->to, err);
    /* Only now, before the copy is committed, can it be told that the view held still. */
    if (st == ENGRAM_OK && c->from->backend->confirm) st = c->from->backend->confirm(c->from, err);
    c->to->searchable_changed = true;
    return st == ENGRAM_OK && c->to->backend->settle ? c->to->backend->settle(c->to, err) : st;
}

engram_status engram_store_copy(engram_store *from, engram_store *to, bool with_kv,
                                engram_tally *tally, engram_error *err)
{
    copier c = {.from = from, .to = to, .with_kv = with_kv, .tally = tally};
    engram_status st = engram_store_begin(from, ENGRAM_TO_READ, err);
    if (st != ENGRAM_OK) return st;
    st = engram_store_begin(to, ENGRAM_TO_WRITE, err);
    if (st == ENGRAM_OK) st = engram_store_end(to, copy_all(&c, err), err);
    engram_store_end(from, ENGRAM_OK, NULL); /* it has changed nothing */
    if (st == ENGRAM_OK && c.n_lost > 0)
        engram_warn(from->observer, "%zu entries of KV were missing, and will be made again",
                    c.n_lost);
    return st;
}
