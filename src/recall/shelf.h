/* The passages of a scope and their tokens' codes, held in memory from one query to the next. */
#ifndef ENGRAM_RECALL_SHELF_H
#define ENGRAM_RECALL_SHELF_H

#include "recall/scored.h"
#include "sketch/keys.h"
#include "sketch/values.h"

/* A model that has read in a store. All is borrowed. */
typedef struct {
    const engram_geometry *geometry;
    const engram_profile *profile;
    const engram_lens *lens;
    int64_t reader, lens_reader; /* the second is 0 if there is no lens */
} engram_sketcher;

/* One reader's codes. */
typedef struct {
    engram_token_index index;
    engram_buffer ids;     /* int64_t, for each of the index's passages */
    engram_buffer damaged; /* digests of passages whose codes were unusable, and count as unread */
} engram_rack;

/* Start from {0}. */
typedef struct {
    engram_digest maker;     /* names the readers */
    engram_digest contents;  /* names those, the scope and the store's generation */
    engram_buffer passages;  /* of engram_listed_passage, in order of id */
    size_t n_read, n_tokens; /* the second is an estimate */
    engram_rack keys, values;
    size_t
        n_racked; /* unless it is 0, the racks hold just what is read of so many first passages */
} engram_shelf;

static inline size_t engram_shelf_count(const engram_shelf *shelf)
{
    return shelf->passages.size / sizeof(engram_listed_passage);
}

/* Lists the passages, unless the shelf holds just these already; *loaded says which. If passages
 * were only added, as in a conversation, the racks stay. Call it inside the transaction that will
 * use it. */
engram_status engram_shelf_stock(engram_shelf *shelf, engram_store *store,
                                 const engram_scope *scope, const engram_sketcher *sketcher,
                                 bool *loaded, engram_error *err);

/* Fills the racks with the passages that are `wanted`, a flag for each, or with all if it is NULL.
 */
engram_status engram_shelf_fetch(engram_shelf *shelf, engram_store *store,
                                 const engram_sketcher *sketcher, const bool *wanted,
                                 engram_error *err);

void engram_shelf_free(engram_shelf *shelf);

#endif
