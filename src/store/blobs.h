/* The folder of KV files, each named by its key. Private to store/. */
#ifndef ENGRAM_STORE_BLOBS_H
#define ENGRAM_STORE_BLOBS_H

#include "base/digest.h"
#include "base/file.h"

/* Whether a store's folder followed by `rest` is a blob. */
bool engram_blob_is_path(const char *rest);

engram_status engram_blob_put(const char *store, const engram_digest *key, const void *bytes,
                              size_t n, engram_error *err);
engram_status engram_blob_map(const char *store, const engram_digest *key, engram_mapping *out,
                              engram_error *err);

/* 0 if it is not there. */
uint64_t engram_blob_size(const char *store, const engram_digest *key);

/* A blob that is not there is not an error. */
engram_status engram_blob_remove(const char *store, const engram_digest *key, engram_error *err);

typedef engram_status engram_blob_fn(const engram_digest *key, uint64_t size, bool *keep,
                                     void *user, engram_error *err);

/* Removes the blobs that `judge` does not keep, and any that were never finished. Files that are
 * not named as blobs are left alone. No one may be writing blobs meanwhile. Afterwards, a power cut
 * brings back no blob that has been removed, now or earlier. */
engram_status engram_blob_weed(const char *store, engram_blob_fn *judge, void *user,
                               uint64_t *n_freed, engram_error *err);

#define ENGRAM_DISK_RESERVE ((uint64_t)1 << 30) /* bytes that no KV may take */

/* The bytes that can still be written. */
engram_status engram_blob_free_space(const char *store, uint64_t *out, engram_error *err);

#endif
