/* An index of stored KV by its tokens, which finds the longest start that a prompt shares with any.
 *
 * A branch is an entry that lies within one chunk of a prefix. It goes when its entry does. */
#ifndef ENGRAM_STORE_BRANCHES_H
#define ENGRAM_STORE_BRANCHES_H

#include "store/store.h"

/* Some tokens from the start of a chunk. */
typedef struct {
    engram_digest parent; /* the name of all the tokens before it */
    int bank;             /* each has branches of its own */
    const int32_t *tokens;
    size_t n_tokens;
} engram_fork;

typedef struct {
    engram_digest key;
    engram_digest stem; /* the branch that it grew from, or zeros */
    int role;
    size_t first, end; /* of its KV, from the start of the chunk; `end` is 0 if there is none */

    /* These are only found, and not put. */
    size_t n_common; /* tokens that it shares with the fork */
    uint64_t n_bytes;
    double cost_ms;
} engram_branch;

/* The branch that shares most with a fork, if any shares a token. */
engram_status engram_store_nearest_branch(engram_store *store, const engram_fork *fork,
                                          engram_branch *out, engram_error *err);

/* The longest that the fork's tokens start with. */
engram_status engram_store_branch_within(engram_store *store, const engram_fork *fork,
                                         engram_branch *out, engram_error *err);

/* Appends the tokens of the branch after `parent` that was used last, given that each is dated as
 * much earlier as it starts later. */
engram_status engram_store_latest_branch(engram_store *store, const engram_digest *parent, int bank,
                                         engram_buffer *tokens, engram_error *err);

engram_status engram_store_get_branch(engram_store *store, const engram_digest *key,
                                      engram_branch *out, engram_error *err);

/* Indexes a stored entry, which ends where the fork's tokens do. */
engram_status engram_store_put_branch(engram_store *store, const engram_fork *fork,
                                      const engram_branch *branch, engram_error *err);

/* Removes an entry, and those that grew directly from it. */
engram_status engram_store_cut_branch(engram_store *store, const engram_digest *key,
                                      engram_error *err);

engram_status engram_store_cut_all_branches(engram_store *store, uint64_t *n_freed,
                                            engram_error *err);

/* Removes all but the newest few of the entries that grew from one. */
engram_status engram_store_prune_branch(engram_store *store, const engram_digest *key,
                                        size_t n_kept, engram_error *err);

#endif
