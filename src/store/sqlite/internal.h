/* What the files of the embedded back end share: a catalogue in SQLite, beside a folder of KV. */
#ifndef ENGRAM_STORE_SQLITE_INTERNAL_H
#define ENGRAM_STORE_SQLITE_INTERNAL_H

#include "store/sql.h"

#include <sqlite3.h>

#define ENGRAM_WORDS_TABLE "terms USING fts5(words, content = '', tokenize = 'porter ascii')"

#define ENGRAM_RESERVE_FILE "/engram.db-reserve"

typedef struct {
    int64_t size, inode, seconds, nanoseconds;
} sqlite_stamp;

typedef struct {
    engram_status hindrance; /* to writing; ENGRAM_OK if the connection is no onlooker */
    sqlite_stamp catalogue, log;
    sqlite3_io_methods methods;
} sqlite_onlooker;

typedef struct {
    sqlite3 *db;
    engram_buffer prepared; /* each statement, beside the address of its text */
    bool can_match;         /* whether FTS5 has been given its function */
    bool is_ready, has_written;
    sqlite_onlooker onlooker;
} sqlite_connection;

static inline sqlite_connection *sqlite_of(const engram_store *store)
{
    return store->connection;
}

/* A native value is a pointer, for a C function that asks for it by its constant tag. */
typedef struct {
    void *pointer;
    const char *tag;
} sqlite_pointer;

#define SQL_POINTER(pointer, tag)                                                                  \
    ((sql_value){.type = SQL_NATIVE, .bytes = &(sqlite_pointer){pointer, tag}})

extern const engram_statement_ops engram_sqlite_statements;
extern const engram_word_ops engram_sqlite_words;
extern const engram_blob_ops engram_sqlite_blobs;

/* ---- statements.c ---- */

engram_status engram_sqlite_fail(engram_store *store, int code, engram_error *err);
void engram_sqlite_finalise(sqlite_connection *c);

/* ---- schema.c ---- */

/* Brings the catalogue to the current version. One that is newer, or is not Engram's, is refused
 * untouched; one that is still blank is ENGRAM_ERR_NOT_FOUND unless `create`. */
engram_status engram_sqlite_ensure_schema(engram_store *store, bool create, engram_error *err);

/* Refuses a catalogue that is newer, without parsing a schema that may be beyond this SQLite. */
engram_status engram_sqlite_check_version(engram_store *store, int64_t version, engram_error *err);

/* ---- onlooker.c ---- */

/* Opens the connection's database for reading alone, and returns SQLite's code. */
int engram_sqlite_look_on(engram_store *store, engram_status hindrance);

/* Whether an onlooker's view is out of date, or it need be one no longer. */
bool engram_sqlite_should_reconnect(const engram_store *store);

/* Fails if a writer may have changed what an onlooker has read. */
engram_status engram_sqlite_confirm(engram_store *store, engram_error *err);

bool engram_sqlite_has_log(const engram_store *store);

/* Closing the connection will not play the log into the catalogue, nor remove it. */
void engram_sqlite_spare_log(sqlite_connection *c);

/* ---- room.c ---- */

/* Sets a little of the disk aside, as far as it can. */
void engram_sqlite_keep_reserve(const engram_store *store);
bool engram_sqlite_make_room(engram_store *store);

/* ---- vfs.c and scrub.c ---- */

/* The name to open the catalogue with; NULL if out of memory. */
const char *engram_sqlite_vfs(void);

/* As the system's xWrite, but a page's unused middle is written as zeros. */
int engram_sqlite_write_scrubbed(sqlite3_file *file, const sqlite3_io_methods *system,
                                 const void *page, int n, sqlite3_int64 offset);

/* ---- upkeep.c, for the table of backend.c ---- */

engram_status engram_sqlite_compact(engram_store *store, uint64_t *n_freed, engram_error *err);
engram_status engram_sqlite_erase(engram_store *store, uint64_t *n_freed, engram_error *err);
engram_status engram_sqlite_verify(engram_store *store, engram_error *err);
engram_status engram_sqlite_reindex(engram_store *store, engram_error *err);

/* ---- words.c ---- */

/* Lends SQL the store's lexicon. */
engram_status engram_sqlite_attach_words(engram_store *store, engram_error *err);

/* Makes an index in memory, to be searched in place of the stored one. No text can then change. */
engram_status engram_sqlite_set_words_aside(engram_store *store, engram_error *err);

/* ---- fts.c, fields.c and words_verify.c, for the table of words.c ---- */

engram_status engram_sqlite_match(engram_store *store, const char *space, const char *where,
                                  const char *terms, size_t n_terms, engram_postings *out,
                                  engram_error *err);
engram_status engram_sqlite_stem(engram_store *store, const engram_buffer *terms,
                                 engram_buffer *out, engram_error *err);
engram_status engram_sqlite_add_fields(engram_store *store, int64_t document, const char *metadata,
                                       engram_error *err);
engram_status engram_sqlite_verify_words(engram_store *store, bool *is_sound, engram_error *err);

#endif
