/* What the depot's files share. */
#ifndef ENGRAM_MEMORY_DEPOT_INTERNAL_H
#define ENGRAM_MEMORY_DEPOT_INTERNAL_H

#include "base/seal.h"
#include "memory/depot.h"
#include "store/branches.h"

#include <pthread.h>

struct engram_depot {
    engram_store *writer;
    uint32_t n_threads;
    pthread_mutex_t lock; /* over the rest */
    engram_store *reader;
    engram_buffer used, damaged; /* engram_share, awaiting the writer */
};

/* Beside the banks: a whole file. */
enum { ENGRAM_WHOLE_FILE = ENGRAM_N_BANKS };
extern const engram_kind engram_whole_file_kind;

/* An entry, and which of its positions are wanted. A snapshot's `first` is its last token. */
typedef struct {
    engram_digest key;
    int bank;
    size_t first, end;
} engram_share;

static inline size_t engram_n_shares(const engram_buffer *parts)
{
    return parts->size / sizeof(engram_share);
}

/* Some tokens, with the name of what comes before each of their chunks. */
typedef struct {
    engram_store *store;
    engram_run run;
    engram_digest *parents; /* to be freed */
} engram_trail;

engram_status engram_trail_start(engram_trail *trail, engram_store *store, const engram_form *form,
                                 engram_run run, engram_error *err);

/* The tokens from the start of a chunk up to `end`, which is not 0. */
engram_fork engram_trail_fork(const engram_trail *trail, int bank, size_t end);

engram_digest engram_fork_key(const engram_fork *fork);

/* Adds the slices that there are of the chunk that ends at `end`, and advances found->n_shared.
 * If the best has lost one that it grew from, it adds none and sets *broken to that one. */
engram_status engram_trail_cover(const engram_trail *trail, size_t end, engram_found *found,
                                 engram_branch *broken, engram_error *err);

/* The last snapshot that ends by *end, which is then moved to its own end, or to 0. */
engram_status engram_trail_snapshot(const engram_trail *trail, int bank, size_t *end,
                                    engram_branch *out, engram_error *err);

/* Whether the form has snapshots in a bank. */
static inline bool engram_snaps(const engram_form *form, int bank)
{
    if (bank == ENGRAM_WHOLE_FILE) return !form->is_known;
    return bank != ENGRAM_FULL && engram_form_has(form, (engram_bank_kind)bank);
}

#endif
