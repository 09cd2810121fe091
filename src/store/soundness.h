/* Finding and mending damage in the catalogue. Mend it inside a transaction. */
#ifndef ENGRAM_STORE_SOUNDNESS_H
#define ENGRAM_STORE_SOUNDNESS_H

#include "store/store.h"

/* The database's own pages and indexes: ENGRAM_ERR_CORRUPT, with the first fault, if they are
 * damaged. A server looks after its own. */
engram_status engram_store_verify(engram_store *store, engram_error *err);
engram_status engram_store_reindex(engram_store *store, engram_error *err);

/* Whether the indexes of words and of metadata are what the text would make. One that cannot even
 * be read is ENGRAM_ERR_CORRUPT. */
engram_status engram_store_verify_words(engram_store *store, bool *is_sound, engram_error *err);
engram_status engram_store_remake_words(engram_store *store, engram_error *err);

typedef enum {
    ENGRAM_OF_READINGS, /* search keys, value codes, fingerprints and embeddings */
    ENGRAM_OF_READERS, /* profiles, lenses, anchors and codebooks; and some rows that are not sealed
                        */
    ENGRAM_OF_IMPORTS  /* fingerprints that came without their text; a row is a document's id */
} engram_entry_table;

/* Borrows the bytes. */
typedef engram_status engram_entry_fn(int64_t row, const void *bytes, size_t size, void *user,
                                      engram_error *err);

engram_status engram_store_each_entry(engram_store *store, engram_entry_table table,
                                      engram_entry_fn *visit, void *user, engram_error *err);

/* Of the first two tables. The next reading makes it again. */
engram_status engram_store_drop_entry(engram_store *store, engram_entry_table table, int64_t row,
                                      engram_error *err);

/* Has the next add of a document store it anew, though its file has not changed. */
engram_status engram_store_distrust_document(engram_store *store, int64_t document,
                                             engram_error *err);

#endif
