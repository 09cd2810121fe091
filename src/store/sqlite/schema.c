#include "store/schema.h"

#include "store/sqlite/internal.h"
#include "store/words.h"

#define APPLICATION_ID 0x456E6772 /* "Engr" */

/* What users have said of a document as the answer to a question. */
#define VERDICTS_TABLE                                                                             \
    "verdicts(id INTEGER PRIMARY KEY, document INTEGER NOT NULL, question TEXT NOT NULL,"          \
    "  is_right INTEGER NOT NULL, time INTEGER NOT NULL, UNIQUE(document, question))"

/* Models whose fingerprints are here. The latest has the highest turn. */
#define PRINTERS_TABLE                                                                             \
    "printers(id INTEGER PRIMARY KEY, reader INTEGER NOT NULL, space BLOB NOT NULL,"               \
    "  dim INTEGER NOT NULL, kind TEXT NOT NULL, model TEXT NOT NULL, anchors BLOB,"               \
    "  turn INTEGER NOT NULL, UNIQUE(reader, space, dim))"

/* The fingerprints of documents whose text is not here. */
#define IMPORTS_TABLE                                                                              \
    "imports(document INTEGER NOT NULL, ordinal INTEGER NOT NULL, printer INTEGER NOT NULL,"       \
    "  vector BLOB NOT NULL, UNIQUE(document, ordinal))"

/* The exact tokens of a document that was imported as a prefix. */
#define TRANSCRIPTS_TABLE                                                                          \
    "transcripts(document INTEGER PRIMARY KEY, vocabulary BLOB NOT NULL, tokens BLOB NOT NULL)"

/* Passages whose KV or keys were taken from an import, and the keys of such prefixes' chunks. */
#define TRUSTED_TABLE                                                                              \
    "trusted(passage BLOB, origin TEXT, PRIMARY KEY(passage, origin)) WITHOUT ROWID"

/* The KV of servers' prompts, by their tokens. */
#define BRANCHES_TABLE                                                                             \
    "branches(key BLOB NOT NULL UNIQUE, parent BLOB NOT NULL, bank INTEGER NOT NULL,"              \
    "  tokens BLOB NOT NULL, first INTEGER NOT NULL, role INTEGER NOT NULL, stem BLOB NOT NULL)"

/* A conversation's id is never used twice, since a writer may still be holding it. */
#define CONVERSATIONS_TABLE                                                                        \
    "conversations(id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE,"               \
    "  system TEXT NOT NULL, n_turns INTEGER NOT NULL, modified INTEGER NOT NULL)"

/* The documents that are its messages. Role 0 is the user's, and 1 the reply. */
#define MESSAGES_TABLE                                                                             \
    "messages(document INTEGER PRIMARY KEY, conversation INTEGER NOT NULL, turn INTEGER NOT NULL," \
    "  role INTEGER NOT NULL, time INTEGER NOT NULL, UNIQUE(conversation, turn, role))"

/* The objects of the cold stores. State 0 is stored, 1 on its way, and 2 is to be removed. */
#define COLD_TABLE                                                                                 \
    "cold(name TEXT PRIMARY KEY, place TEXT NOT NULL, state INTEGER NOT NULL, key BLOB,"           \
    "  passage BLOB, n_bytes INTEGER NOT NULL, cost_us INTEGER NOT NULL, used INTEGER NOT NULL)"

/* Step i takes a catalogue from version i to i + 1. Released steps never change. */
static const char *const steps[] = {
    "PRAGMA application_id = 0x456E6772;"
    "CREATE TABLE settings(name TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID;"
    "INSERT INTO settings VALUES('generation', 0);"

    /* The truth. A document's text is its passages, in order. Its id is never used twice, since a
     * question may still be holding it. */
    "CREATE TABLE documents(id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL,"
    "  space TEXT NOT NULL, digest BLOB NOT NULL, n_bytes INTEGER NOT NULL,"
    "  modified INTEGER NOT NULL, title TEXT NOT NULL, metadata TEXT NOT NULL, UNIQUE(name, "
    "space));"
    "CREATE TABLE origins(document INTEGER, path TEXT, device INTEGER NOT NULL,"
    "  PRIMARY KEY(document, path)) WITHOUT ROWID;"
    "CREATE INDEX origins_by_path ON origins(path);"
    "CREATE TABLE passages(id INTEGER PRIMARY KEY, document INTEGER NOT NULL,"
    "  ordinal INTEGER NOT NULL, first_line INTEGER NOT NULL, last_line INTEGER NOT NULL,"
    "  digest BLOB NOT NULL, text TEXT NOT NULL);"
    "CREATE UNIQUE INDEX passages_by_document ON passages(document, ordinal);"
    "CREATE INDEX passages_by_digest ON passages(digest);"

    /* Indexes of the truth. A field is 'KEY=VALUE'. */
    "CREATE TABLE fields(document INTEGER, field TEXT, PRIMARY KEY(document, field)) WITHOUT ROWID;"
    "CREATE VIEW titled_passages AS SELECT p.id, p.document, d.title, p.text"
    "  FROM passages p JOIN documents d ON d.id = p.document;"
    "CREATE VIRTUAL TABLE words USING fts5(title, text, content = titled_passages,"
    "  content_rowid = id, tokenize = 'porter unicode61 remove_diacritics 2');"

    /* What models have made of it, tied to passages by the digests of their text. `orphans` are the
     * digests of removed passages, whose readings a moved or edited file may yet claim. */
    "CREATE TABLE readers(id INTEGER PRIMARY KEY, maker BLOB NOT NULL UNIQUE, profile BLOB NOT "
    "NULL);"
    "CREATE TABLE readings(id INTEGER PRIMARY KEY, passage BLOB NOT NULL, reader INTEGER NOT NULL,"
    "  n_tokens INTEGER NOT NULL, keys BLOB NOT NULL, UNIQUE(passage, reader));"
    "CREATE TABLE orphans(passage BLOB PRIMARY KEY) WITHOUT ROWID;"

    /* The files under kv/. Kind 0 is a passage's, and kind 1 a chunk of a prefix, whose documents
     * are in `sources`. */
    "CREATE TABLE kv(key BLOB PRIMARY KEY, kind INTEGER NOT NULL, maker BLOB NOT NULL,"
    "  passage BLOB, n_bytes INTEGER NOT NULL, cost_us INTEGER NOT NULL, worth INTEGER NOT NULL)"
    "  WITHOUT ROWID;"
    "CREATE INDEX kv_by_worth ON kv(kind, worth);"
    "CREATE INDEX kv_by_passage ON kv(passage) WHERE passage IS NOT NULL;"
    "CREATE TABLE sources(document INTEGER, key BLOB, used INTEGER NOT NULL,"
    "  PRIMARY KEY(document, key)) WITHOUT ROWID;"
    "CREATE INDEX sources_by_key ON sources(key);"
    "CREATE TABLE kv_usage(kind INTEGER PRIMARY KEY, n_bytes INTEGER NOT NULL);"
    "INSERT INTO kv_usage VALUES(0, 0), (1, 0);"
    "CREATE TRIGGER kv_added AFTER INSERT ON kv BEGIN"
    "  UPDATE kv_usage SET n_bytes = n_bytes + new.n_bytes WHERE kind = new.kind; END;"
    "CREATE TRIGGER kv_removed AFTER DELETE ON kv BEGIN"
    "  UPDATE kv_usage SET n_bytes = n_bytes - old.n_bytes WHERE kind = old.kind;"
    "  DELETE FROM sources WHERE key = old.key; END;"
    "PRAGMA user_version = 1;",

    /* Words in any script. words.c fills the table. */
    "DROP TABLE words;"
    "CREATE VIRTUAL TABLE " ENGRAM_WORDS_TABLE ";"
    "PRAGMA user_version = 2;",

    "CREATE TABLE " VERDICTS_TABLE ";"
    "CREATE TABLE " PRINTERS_TABLE ";"
    "CREATE TABLE " IMPORTS_TABLE ";"
    "CREATE INDEX imports_by_printer ON imports(printer);"
    "PRAGMA user_version = 3;",

    "CREATE TABLE " TRANSCRIPTS_TABLE ";"
    "CREATE TABLE " TRUSTED_TABLE ";"
    "CREATE INDEX documents_by_digest ON documents(digest);"
    "PRAGMA user_version = 4;",

    "CREATE TABLE " BRANCHES_TABLE ";"
    "CREATE INDEX branches_by_tokens ON branches(parent, bank, tokens);"
    "CREATE INDEX branches_by_stem ON branches(stem);"
    "CREATE TRIGGER branch_removed AFTER DELETE ON kv BEGIN"
    "  DELETE FROM branches WHERE key = old.key; END;"
    "PRAGMA user_version = 5;",

    "CREATE TABLE " CONVERSATIONS_TABLE ";"
    "CREATE TABLE " MESSAGES_TABLE ";"
    "CREATE TABLE " COLD_TABLE ";"
    "CREATE INDEX cold_by_passage ON cold(passage, key);"
    "CREATE INDEX cold_by_use ON cold(state, used, place, n_bytes);"
    "PRAGMA user_version = 6;",

    "CREATE TABLE attachments(document INTEGER PRIMARY KEY, digest BLOB NOT NULL,"
    "  bytes BLOB NOT NULL);"
    "CREATE TRIGGER attachment_removed AFTER DELETE ON documents BEGIN"
    "  DELETE FROM attachments WHERE document = old.id; END;"
    /* The documents that each conversation's hot turns have seen. 0 stands for any. */
    "CREATE TABLE recalls(document INTEGER, conversation INTEGER,"
    "  PRIMARY KEY(document, conversation)) WITHOUT ROWID;"
    "INSERT INTO recalls SELECT 0, id FROM conversations;"
    "INSERT INTO settings SELECT 'unscrubbed', 1 FROM sqlite_sequence WHERE name = 'documents';"
    "PRAGMA user_version = 7;",
};

static engram_status read_version(engram_store *store, size_t *version, engram_error *err)
{
    sql_rows rows =
        engram_sql_query(store,
                         "SELECT application_id, user_version, schema_version FROM"
                         " pragma_application_id, pragma_user_version, pragma_schema_version",
                         NULL);
    bool ours = true;
    *version = 0;
    if (engram_sql_next(&rows)) {
        ours = sql_column_int(&rows, 0) == APPLICATION_ID || sql_column_int(&rows, 2) == 0;
        *version = sql_column_size(&rows, 1);
    }
    engram_status st = engram_sql_end(&rows, ENGRAM_OK, err);
    if (st != ENGRAM_OK) return st;
    if (!ours) return engram_fail(err, ENGRAM_ERR_INVALID, "%s: not an Engram store", store->path);
    return engram_schema_check_version(store, *version, ENGRAM_COUNT(steps), err);
}

engram_status engram_sqlite_check_version(engram_store *store, int64_t version, engram_error *err)
{
    int64_t id = 0;
    if (version <= (int64_t)ENGRAM_COUNT(steps)) return ENGRAM_OK;
    engram_status st = engram_sql_scalar(store, "PRAGMA application_id", NULL, &id, err);
    if (st != ENGRAM_OK || id != APPLICATION_ID) return st;
    return engram_schema_check_version(store, (size_t)version, ENGRAM_COUNT(steps), err);
}

/* Changing the journal needs the file to itself, and SQLite will not wait for that. */
static engram_status use_wal(engram_store *store, engram_error *err)
{
    enum { MAX_TRIES = 500, PAUSE_MS = 10 };
    int code = SQLITE_BUSY;
    for (int tries = 0; code == SQLITE_BUSY && tries < MAX_TRIES; tries++) {
        if (tries > 0) sqlite3_sleep(PAUSE_MS);
        code = sqlite3_exec(sqlite_of(store)->db, "PRAGMA journal_mode = WAL", NULL, NULL, NULL);
    }
    return code == SQLITE_OK ? ENGRAM_OK : engram_sqlite_fail(store, code, err);
}

static engram_status upgrade(engram_store *store, engram_error *err)
{
    size_t version = 0;
    engram_status st = use_wal(store, err);
    /* The folder may be new. And if a power cut brought back the journal that SQLite has just
     * removed, it would empty the catalogue. */
    if (st == ENGRAM_OK) st = engram_folder_sync(store->folder, err);
    if (st == ENGRAM_OK) st = engram_store_begin(store, ENGRAM_TO_WRITE, err);
    if (st != ENGRAM_OK) return st;
    st = read_version(store, &version, err); /* another process may have got there first */
    for (; st == ENGRAM_OK && version < ENGRAM_COUNT(steps); version++)
        st = engram_sql_script(store, steps[version], err);
    if (st == ENGRAM_OK) st = engram_words_renew(store, err);
    return engram_store_end(store, st, err);
}

/* A store that cannot be upgraded is still read, with what it lacks made in memory. */
static engram_status make_do(engram_store *store, size_t version, engram_error *err)
{
    bool current = false;
    store->outdated = true;
    engram_status st = engram_sql_script(store, "PRAGMA temp_store = MEMORY", err);
    if (st == ENGRAM_OK && version < 3)
        st = engram_sql_script(store,
                               "CREATE TEMP TABLE " VERDICTS_TABLE ";"
                               "CREATE TEMP TABLE " PRINTERS_TABLE ";"
                               "CREATE TEMP TABLE " IMPORTS_TABLE,
                               err);
    if (st == ENGRAM_OK && version < 4)
        st = engram_sql_script(
            store, "CREATE TEMP TABLE " TRANSCRIPTS_TABLE "; CREATE TEMP TABLE " TRUSTED_TABLE,
            err);
    if (st == ENGRAM_OK && version < 5)
        st = engram_sql_script(store, "CREATE TEMP TABLE " BRANCHES_TABLE, err);
    if (st == ENGRAM_OK && version < 6)
        st = engram_sql_script(store,
                               "CREATE TEMP TABLE " CONVERSATIONS_TABLE
                               "; CREATE TEMP TABLE " MESSAGES_TABLE
                               "; CREATE TEMP TABLE " COLD_TABLE,
                               err);
    store->is_before_v7 = version < 7;
    if (st == ENGRAM_OK) st = engram_words_are_current(store, &current, err);
    return st == ENGRAM_OK && !current ? engram_sqlite_set_words_aside(store, err) : st;
}

engram_status engram_sqlite_ensure_schema(engram_store *store, bool create, engram_error *err)
{
    size_t version = 0;
    bool current = false;
    engram_status st = read_version(store, &version, err);
    if (st == ENGRAM_OK && version == ENGRAM_COUNT(steps))
        st = engram_words_are_current(store, &current, err);
    if (st != ENGRAM_OK || current) return st;
    if (version == 0 && !create)
        return engram_fail(err, ENGRAM_ERR_NOT_FOUND, "%s: nothing is stored", store->path);
    if (version == 0) return upgrade(store, err);

    if (sqlite3_db_readonly(sqlite_of(store)->db, "main") == 1) return make_do(store, version, err);
    engram_error cause;
    st = upgrade(store, &cause);
    if (st != ENGRAM_ERR_FULL)
        return st == ENGRAM_OK ? st : engram_fail(err, st, "%s", cause.message);
    engram_warn(store->observer,
                "%s; until there is room to upgrade the store, it can only be read", cause.message);
    return make_do(store, version, err);
}
