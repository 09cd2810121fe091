/* Where documents came from. Several files may hold the same row, and a document lasts as long as
 * any of its origins. */
#ifndef ENGRAM_STORE_ORIGINS_H
#define ENGRAM_STORE_ORIGINS_H

#include "store/store.h"

/* The device of an import's origin. People delete what they have downloaded, so nothing follows
 * from such a file's absence. */
#define ENGRAM_UNWATCHED UINT64_MAX

typedef struct {
    const char *path; /* "" for a caller's own text, of which the store may have the only copy */
    uint64_t device;  /* that held the file, from engram_disk_of() */
} engram_origin;

/* Borrows the origin. A status other than ENGRAM_OK stops the visit. */
typedef engram_status engram_origin_fn(const engram_origin *origin, void *user, engram_error *err);

/* Gives a document an origin, and if `alone` takes away its others. */
engram_status engram_store_put_origin(engram_store *store, int64_t document,
                                      const engram_origin *origin, bool alone, engram_error *err);

/* A document's origins, unless `path` is among them. */
engram_status engram_store_each_rival(engram_store *store, int64_t document, const char *path,
                                      engram_origin_fn *visit, void *user, engram_error *err);

/* All of a document's origins. */
engram_status engram_store_each_origin(engram_store *store, int64_t document,
                                       engram_origin_fn *visit, void *user, engram_error *err);

/* Finds a document with this digest and an origin other than `path`, in a space or if that is NULL
 * in any. *out is 0 if there is none. */
engram_status engram_store_find_twin(engram_store *store, const engram_digest *digest,
                                     const char *space, const char *path, int64_t *out,
                                     engram_error *err);

/* The files under a folder that a space has documents from, once each. */
engram_status engram_store_each_file(engram_store *store, const char *folder, const char *space,
                                     engram_origin_fn *visit, void *user, engram_error *err);

/* A roll of the documents met in one input, on disk since it may be long. Starting empties it. */
engram_status engram_store_start_roll(engram_store *store, engram_error *err);
engram_status engram_store_enrol(engram_store *store, int64_t document, bool *again,
                                 engram_error *err);

/* Takes a file away as the origin of those of a space's documents that are not on the roll, and
 * removes any that it leaves with none. Imported text is spared. */
engram_status engram_store_drop_absentees(engram_store *store, const char *path, const char *space,
                                          engram_tally *tally, engram_error *err);

/* Records that a passage's KV or keys came from an origin. A prefix's chunk goes by its key. */
engram_status engram_store_trust(engram_store *store, const engram_digest *passage,
                                 const char *origin, engram_error *err);

/* Takes an origin away from the documents of a space, or of all. Those left with none are removed,
 * and the others count as unchanged. Passages that were trusted from it become unread, and
 * *n_unread counts those that stay. Sweep afterwards. */
engram_status engram_store_drop_origin(engram_store *store, const char *path, const char *space,
                                       engram_tally *tally, int64_t *n_unread, engram_error *err);

#endif
