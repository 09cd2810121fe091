/* Building an engram_result. */
#ifndef ENGRAM_MEMORY_RESULT_H
#define ENGRAM_MEMORY_RESULT_H

#include "model/generate.h"
#include "store/documents.h"

/* NULL if out of memory. */
engram_result *engram_result_create(void);

/* Copies a passage in as the next hit. */
engram_status engram_result_add(engram_result *result, const engram_stored_passage *passage,
                                double score, engram_error *err);

/* Gives the last hit, which is this passage, its page numbers, if its document has pages. */
engram_status engram_result_paginate(engram_result *result, engram_store *store,
                                     const engram_stored_passage *passage, engram_error *err);

/* Gives the last hit `size` zeroed bytes that last as long as it does, once, and lends the hit to
 * be changed. NULL if out of memory. */
void *engram_result_annotate(engram_result *result, size_t size, engram_hit **hit);

/* The digest of a hit's passage, borrowed from the result. */
const engram_digest *engram_hit_digest(const engram_hit *hit);

/* Where a hit's passage stands. A document that was first stored later has a higher id. */
typedef struct {
    int64_t document;
    uint64_t ordinal;
} engram_hit_order;

engram_hit_order engram_hit_place(const engram_hit *hit);

/* Whether a hit has the very passage of one before it. */
bool engram_result_repeats(const engram_result *result, size_t index);

void engram_result_reverse(engram_result *result);
void engram_result_sort_by_place(engram_result *result);
void engram_result_move_to_end(engram_result *result, size_t index);

/* Moves another search's hits to the end, and adds its time. The surer of the two gives the result
 * its confidence. */
engram_status engram_result_absorb(engram_result *result, engram_result *other, engram_error *err);

/* Takes a hit out, and moves up those after it. */
void engram_result_remove(engram_result *result, size_t index);

/* Takes over the reply's text. The search ended at `searched`. */
void engram_result_take_reply(engram_result *result, engram_reply *reply, double searched);

#endif
