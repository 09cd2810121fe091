/* Stored KV, under a budget.
 *
 * A file is written or removed before the change to its row is committed. So a crash leaves at
 * worst a row without a file, which is a miss, or a file without a row, which engram_store_weed()
 * removes. */
#ifndef ENGRAM_STORE_KV_H
#define ENGRAM_STORE_KV_H

#include "base/file.h"
#include "store/store.h"

typedef struct {
    engram_digest key, maker;
    const engram_digest *passage; /* that it is the KV of; NULL for a chunk of a prefix */
    int64_t document;             /* that a chunk was made from, or 0 */
    int64_t time;                 /* of its making or use, by engram_epoch_us(); later is dearer */
    double cost_ms;               /* of computing it */
} engram_kv_entry;

/* ENGRAM_ERR_NOT_FOUND if it is not stored, and ENGRAM_ERR_CORRUPT if it should be but cannot be
 * read. Release *out with engram_file_unmap(). */
engram_status engram_store_get_kv(engram_store *store, const engram_digest *key,
                                  engram_mapping *out, double *cost_ms, engram_error *err);

/* Stores or replaces an entry, evicting older ones if need be. Does nothing if its passage or
 * document has gone meanwhile. Finding no room, or no way to write its file, is not a failure: that
 * goes in `refusal`, whose code is otherwise ENGRAM_OK. */
engram_status engram_store_put_kv(engram_store *store, const engram_kv_entry *entry,
                                  const engram_buffer *bytes, engram_error *refusal,
                                  engram_error *err);

/* Records a use of the entry, if it is stored, at its time and for its document. */
engram_status engram_store_use_kv(engram_store *store, const engram_kv_entry *entry,
                                  engram_error *err);

/* Unties a document from its prefix chunks, and removes those that no other document shares. With
 * `spared`, touches only that entry's maker's chunks, and only those last used before its time. */
engram_status engram_store_unlink_prefixes(engram_store *store, int64_t document,
                                           const engram_kv_entry *spared, uint64_t *n_freed,
                                           engram_error *err);

/* Makes the folder and the catalogue agree. */
engram_status engram_store_weed(engram_store *store, uint64_t *n_freed, engram_error *err);

/* Overrides the store's budget for this handle; 0 stops doing so. */
void engram_store_set_budget(engram_store *store, uint64_t n_bytes);

/* Makes the override, if there is one, the store's own. */
engram_status engram_store_keep_budget(engram_store *store, engram_error *err);

/* The budget now in force: the one that was set, or else a quarter of the disk's free space and at
 * most 64 GiB. Either way it leaves the disk's last GiB alone. */
engram_status engram_store_budget(engram_store *store, uint64_t *out, engram_error *err);

/* Evicts until the budget is met. */
engram_status engram_store_trim(engram_store *store, uint64_t *n_freed, engram_error *err);

/* Whether engram_store_get_kv() would succeed. */
bool engram_store_has_kv(engram_store *store, const engram_digest *key);

#endif
