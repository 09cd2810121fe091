/* A store: a catalogue in SQLite beside a folder of KV, or both in PostgreSQL. No SQL leaves
 * store/.
 *
 * The catalogue holds the text, and a committed change to it survives a power cut. All else is a
 * cache that names its maker and carries a checksum. One thread at a time may use a store. */
#ifndef ENGRAM_STORE_STORE_H
#define ENGRAM_STORE_STORE_H

#include "base/buffer.h"
#include "base/digest.h"

typedef struct engram_store engram_store;

/* How what is stored becomes what is indexed. The word index is made again for another version. */
typedef struct {
    const char *version;                                               /* static */
    void (*put_terms)(const char *text, size_t n, engram_buffer *out); /* each with a space */
    /* Appends the floats of a reading that is a vector, or nothing if it is damaged. */
    void (*put_numbers)(const void *reading, size_t n, engram_buffer *out);
} engram_lexicon;

/* `place` is a folder or a URL. Unless `create`, one without a store is ENGRAM_ERR_NOT_FOUND and is
 * left alone. Borrows the observer, whose cancellation ends a wait for another process. */
engram_status engram_store_open(const char *place, bool create, engram_lexicon lexicon,
                                const engram_observer *observer, engram_store **out,
                                engram_error *err);
void engram_store_close(engram_store *store);

/* Keeps a smaller cache of pages, for a connection that lasts long and never scans. */
engram_status engram_store_spare_memory(engram_store *store, engram_error *err);

/* Fails if the store can only be read. */
engram_status engram_store_check_writable(engram_store *store, engram_error *err);

/* One that was opened read-only or on a full disk sees later changes, and regains the right to
 * write, only when it is refreshed or begins a transaction. */
engram_status engram_store_refresh(engram_store *store, engram_error *err);

/* Frees some of a full disk, at the cost of nothing but caches, so that a removal that failed may
 * be tried again. False if there is no more to free. */
bool engram_store_make_room(engram_store *store);

/* Whether a store's folder followed by `rest`, which starts with a slash, is one of its files. */
bool engram_store_owns(const char *rest);

typedef enum {
    ENGRAM_TO_READ,     /* one unchanging view */
    ENGRAM_TO_WRITE,    /* waits for any other writer */
    ENGRAM_TO_WRITE_NOW /* waits only a moment: for what is not worth delaying an answer */
} engram_access;

/* Every change happens between these two. Transactions nest, and an inner one can fail alone. */
engram_status engram_store_begin(engram_store *store, engram_access access, engram_error *err);

/* Keeps the changes if `outcome` is ENGRAM_OK and undoes them otherwise. Returns the first failure.
 * Call it only if engram_store_begin() succeeded. */
engram_status engram_store_end(engram_store *store, engram_status outcome, engram_error *err);

/* Whether any statement has found the catalogue damaged. */
bool engram_store_has_met_damage(const engram_store *store);

/* Such as its models, tiers and budget. Getting appends nothing if the setting is not there. */
engram_status engram_store_get_setting(engram_store *store, const char *name, engram_buffer *value,
                                       engram_error *err);
engram_status engram_store_set_setting(engram_store *store, const char *name, const char *value,
                                       engram_error *err);

/* The number, as a reader, of the model that last read here, or 0. Its lens has another. */
engram_status engram_store_get_reader(engram_store *store, int64_t *reader, engram_error *err);
engram_status engram_store_set_reader(engram_store *store, int64_t reader, int64_t lens_reader,
                                      engram_error *err);

/* A number that changes whenever passages or search keys do, in any process. */
engram_status engram_store_generation(engram_store *store, int64_t *out, engram_error *err);

/* Fills in the counts. Those of reading are for the store's model. */
engram_status engram_store_count(engram_store *store, engram_stats *stats, engram_error *err);

/* Rewrites whatever files still hold traces of removed text, outside any transaction. Its time
 * grows with the word index. It is ENGRAM_ERR_CONFLICT if a reader's view holds some, for seconds
 * on end. */
engram_status engram_store_erase(engram_store *store, uint64_t *n_freed, engram_error *err);

/* Merges the word index and returns free pages to the disk, outside any transaction. Adds what that
 * saved to *n_freed. */
engram_status engram_store_compact(engram_store *store, uint64_t *n_freed, engram_error *err);

#endif
