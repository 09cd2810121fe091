/* The passages of a scope and their search keys, held in memory from one query to the next. */
#ifndef ENGRAM_RECALL_SHELF_H
#define ENGRAM_RECALL_SHELF_H

#include "recall/scored.h"
#include "sketch/keys.h"

typedef struct {
    int64_t id;
    bool read; /* those that are have their keys in the index, in the same order */
} engram_shelved;

/* Start from {0}. */
typedef struct {
    engram_digest contents; /* names the scope, the reader and the store's generation */
    engram_buffer passages; /* of engram_shelved, in order of id */
    engram_key_index index;
    engram_buffer damaged; /* digests of passages whose keys were unusable, and count as unread */
} engram_shelf;

static inline size_t engram_shelf_count(const engram_shelf *shelf)
{
    return shelf->passages.size / sizeof(engram_shelved);
}

/* Loads the shelf, unless it holds just this already; *loaded says which. Call it inside the
 * transaction that will use it. Borrows the profile. */
engram_status engram_shelf_stock(engram_shelf *shelf, engram_store *store,
                                 const engram_scope *scope, int64_t reader,
                                 const engram_profile *profile, bool *loaded, engram_error *err);

void engram_shelf_free(engram_shelf *shelf);

#endif
