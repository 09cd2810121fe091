/* Where documents came from. Several files may hold the same row, and a document lasts as long as
 * any of its origins. */
#ifndef ENGRAM_STORE_ORIGINS_H
#define ENGRAM_STORE_ORIGINS_H

#include "store/store.h"

typedef struct {
    const char *path; /* "" for a caller's own text, of which the store may have the only copy */
    uint64_t device;  /* that held the file */
} engram_origin;

/* Borrows the origin. A status other than ENGRAM_OK stops the visit. */
typedef engram_status engram_origin_fn(const engram_origin *origin, void *user, engram_error *err);

/* Gives a document an origin, and if `alone` takes away its others. */
engram_status engram_store_put_origin(engram_store *store, int64_t document,
                                      const engram_origin *origin, bool alone, engram_error *err);

/* A document's origins, unless `path` is among them. */
engram_status engram_store_each_rival(engram_store *store, int64_t document, const char *path,
                                      engram_origin_fn *visit, void *user, engram_error *err);

/* The files under a folder that a space has documents from, once each. */
engram_status engram_store_each_file(engram_store *store, const char *folder, const char *space,
                                     engram_origin_fn *visit, void *user, engram_error *err);

/* A roll of the documents met in one input, on disk since it may be long. Starting empties it. */
engram_status engram_store_start_roll(engram_store *store, engram_error *err);
engram_status engram_store_enrol(engram_store *store, int64_t document, bool *again,
                                 engram_error *err);

/* Takes a file away as the origin of those of a space's documents that are not on the roll, and
 * removes any that it leaves with none. */
engram_status engram_store_drop_absentees(engram_store *store, const char *path, const char *space,
                                          engram_tally *tally, engram_error *err);

#endif
