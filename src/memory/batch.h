/* Reading passages: several at a time, each alone behind the opening.
 *
 * Read alone, a passage's KV can be spliced beside any other's, and its keys search far better than
 * keys from a running context do. */
#ifndef ENGRAM_MEMORY_BATCH_H
#define ENGRAM_MEMORY_BATCH_H

#include "memory/held.h"

/* Whether a batch of n_runs passages and n_tokens tokens can take another of n_more. */
bool engram_batch_has_room(size_t n_runs, size_t n_tokens, size_t n_more);

/* Borrows the index-th passage's state, which took cost_ms to compute. */
typedef engram_status engram_reading_fn(size_t index, const engram_state *state, double cost_ms,
                                        void *user, engram_error *err);

/* Reads any number of passages, and visits each in order. */
engram_status engram_read_alone(engram_engine *engine, const engram_run *runs, size_t n,
                                engram_reading_fn *visit, void *user, engram_error *err);

/* Makes a list of n passages' KV. Those that have none stored are read alone, as engram_read()
 * would have read them, so but for rounding an answer does not depend on what happens to be stored.
 */
engram_status engram_obtain_passages(engram_engine *engine, const engram_digest *digests,
                                     const engram_run *runs, size_t n, engram_held_list *out,
                                     engram_error *err);

/* The entry under which a passage's KV is stored. Borrows the passage's digest. */
engram_kv_entry engram_passage_entry(const engram_engine *engine, const engram_digest *passage);

#endif
