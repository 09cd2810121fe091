/* The function table behind which a back end sits. Private to store/.
 *
 * It is at the level of a driver: what SQL can say is said once, above it. Each back end adds what
 * the two have no common words for: indexes of words and vectors, blobs, and locks. */
#ifndef ENGRAM_STORE_BACKEND_H
#define ENGRAM_STORE_BACKEND_H

#include "base/file.h"
#include "store/statement.h"
#include "store/vectors.h"

/* sql.h describes these. */
typedef struct {
    void (*start)(sql_rows *rows, const char *sql);
    bool (*next)(sql_rows *rows);
    engram_status (*finish)(sql_rows *rows, engram_status outcome, engram_error *err);
    int64_t (*integer)(const sql_rows *rows, int column);
    const char *(*text)(const sql_rows *rows, int column);
    sql_value (*blob)(const sql_rows *rows, int column);
    engram_status (*script)(engram_store *store, const char *sql, engram_error *err);
    engram_status (*insert)(engram_store *store, const char *sql, const sql_value *args,
                            int64_t *id, engram_error *err);
    engram_status (*scan)(engram_store *store, const char *sql, sql_row_fn *visit, void *user,
                          engram_error *err);
} engram_statement_ops;

/* The indexes of words and of metadata. */
typedef struct {
    engram_status (*add)(engram_store *store, int64_t passage, const char *title, const char *text,
                         size_t size, engram_error *err);
    /* Call it while the document's passages are still there. */
    engram_status (*remove)(engram_store *store, int64_t document, engram_error *err);
    engram_status (*clear)(engram_store *store, engram_error *err);
    /* Whether the index of words is what the text would make. */
    engram_status (*verify)(engram_store *store, bool *is_sound, engram_error *err);
    /* As engram_store_match(), but it counts the whole store's passages. `space` and `where` are as
     * scope.h has them. */
    engram_status (*match)(engram_store *store, const char *space, const char *where,
                           const char *terms, size_t n_terms, engram_postings *out,
                           engram_error *err);
    engram_status (*stem)(engram_store *store, const engram_buffer *terms, engram_buffer *out,
                          engram_error *err);
    engram_status (*add_fields)(engram_store *store, int64_t document, const char *metadata,
                                engram_error *err);
} engram_word_ops;

/* The bytes of the entries of `kv`. kv.h describes these. */
typedef struct {
    engram_status (*put)(engram_store *store, const engram_digest *key, const engram_buffer *bytes,
                         engram_error *refusal, engram_error *err);
    engram_status (*get)(engram_store *store, const engram_digest *key, engram_mapping *out,
                         int64_t *cost_us, engram_error *err);
    engram_status (*remove)(engram_store *store, const engram_digest *key, engram_error *err);
    engram_status (*weed)(engram_store *store, uint64_t *n_freed, engram_error *err);
    /* The bytes that can still be written. NULL if the disk is out of sight. */
    engram_status (*room)(engram_store *store, uint64_t *out, engram_error *err);
} engram_blob_ops;

/* A server's own search of vectors. vectors.h describes it; a vector goes when its reading does. */
typedef struct {
    engram_status (*add)(engram_store *store, int64_t reader, const engram_digest *passage,
                         const float *vector, size_t dim, engram_error *err);
    engram_status (*survey)(engram_store *store, const char *space, const char *where,
                            int64_t reader, engram_vector_survey *out, engram_error *err);
    engram_status (*nearest)(engram_store *store, const char *space, const char *where,
                             const engram_vector_search *search, engram_buffer *out,
                             engram_error *err);
} engram_vector_ops;

/* claims.h describes these. */
typedef struct {
    /* Sets *passage to 0 if there is none to be had. */
    engram_status (*claim)(engram_store *store, int64_t reader, const char *space, int64_t after,
                           int64_t *passage, engram_error *err);
    engram_status (*release)(engram_store *store, engram_error *err);
} engram_lease_ops;

typedef enum { SQL_SQLITE, SQL_POSTGRES } sql_dialect;

typedef struct {
    sql_dialect dialect;
    /* Fills in the store's connection and names. It is closed even if this fails. */
    engram_status (*open)(engram_store *store, const char *place, bool create, engram_error *err);
    void (*close)(engram_store *store);
    engram_status (*spare_memory)(engram_store *store, engram_error *err); /* may be NULL */
    engram_status (*check_writable)(engram_store *store, engram_error *err);
    engram_status (*compact)(engram_store *store, uint64_t *n_freed, engram_error *err);
    /* As store.h and soundness.h have them. These may be NULL. */
    engram_status (*erase)(engram_store *store, uint64_t *n_freed, engram_error *err);
    engram_status (*verify)(engram_store *store, engram_error *err);
    engram_status (*reindex)(engram_store *store, engram_error *err);
    /* Follows the insertion of many rows that brought their own ids. May be NULL. */
    engram_status (*settle)(engram_store *store, engram_error *err);
    /* store.h describes these, which may be NULL. */
    engram_status (*refresh)(engram_store *store, engram_error *err);
    bool (*make_room)(engram_store *store);

    /* Starts a transaction, or within one the savepoint `part`. */
    engram_status (*begin)(engram_store *store, bool writes, engram_error *err);
    /* Fails if the transaction's view turns out to have changed. May be NULL. */
    engram_status (*confirm)(engram_store *store, engram_error *err);
    /* Whether the transaction can still be committed. */
    bool (*is_sound)(const engram_store *store);

    const engram_statement_ops *statements;
    const engram_word_ops *words;
    const engram_blob_ops *blobs;
    const engram_vector_ops *vectors; /* may be NULL */
    const engram_lease_ops *leases;   /* may be NULL */
} engram_backend;

extern const engram_backend engram_backend_sqlite, engram_backend_postgres;

struct engram_store {
    const engram_backend *backend;
    void *connection; /* the back end's own */
    char *folder;     /* NULL on a server */
    char *path;       /* what messages call the catalogue */
    engram_lexicon lexicon;
    const engram_observer *observer;
    uint64_t budget;   /* overriding the stored one, unless 0 */
    int depth;         /* of transactions */
    bool patient;      /* whether to wait long for another writer */
    bool outdated;     /* whether it awaits an upgrade, for want of room or of rights */
    bool is_before_v7; /* or PostgreSQL's v2: it has no `attachments` or `recalls` */
    bool is_damaged;   /* a statement has found the catalogue to be so */
    bool searchable_changed;
};

/* A store that is not yet open, to be released with engram_store_close(); NULL if out of memory. */
engram_store *engram_store_create(const engram_backend *backend);

/* Pauses for another writer, after n_tries earlier pauses. False if it is time to give up. */
bool engram_store_wait(const engram_store *store, int n_tries);
engram_status engram_store_fail_busy(const engram_store *store, engram_error *err);

#endif
