/* What the files that manage stored KV share. Private to store/. */
#ifndef ENGRAM_STORE_KV_INTERNAL_H
#define ENGRAM_STORE_KV_INTERNAL_H

#include "store/kv.h"
#include "store/sql.h"

typedef enum { ENGRAM_KV_PASSAGE, ENGRAM_KV_PREFIX } engram_kv_kind;

#define RETURNING_KV " RETURNING key, n_bytes"

/* Runs a DELETE that ends in RETURNING_KV, and removes the files. n_freed may be NULL. */
engram_status engram_kv_delete(engram_store *store, const char *sql, const sql_value *args,
                               uint64_t *n_freed, engram_error *err);

/* Evicts to make room for a new entry, and says whether there is now. */
engram_status engram_kv_admit(engram_store *store, engram_kv_kind kind, int64_t worth,
                              uint64_t size, bool *admitted, engram_error *err);

#endif
