/* The thread that moves saved files into the store, so that no request waits for that. */
#ifndef ENGRAM_PROXY_SCRIBE_H
#define ENGRAM_PROXY_SCRIBE_H

#include "memory/depot.h"
#include "proxy/ledger.h"
#include "proxy/spool.h"

typedef struct engram_scribe engram_scribe;

/* Borrows all three. Stop *out, which may be NULL: that first finishes its work. */
engram_status engram_scribe_start(engram_depot *depot, const engram_spool *spool,
                                  engram_ledger *ledger, engram_scribe **out, engram_error *err);
void engram_scribe_stop(engram_scribe *scribe);

/* Waits a little if it is behind. Fails if it stays so, as when another process holds the store. */
engram_status engram_scribe_await_room(engram_scribe *scribe, engram_error *err);

/* Takes the file and its mapping, even on failure, and copies the rest. `visit` may be NULL. */
engram_status engram_scribe_submit(engram_scribe *scribe, const engram_form *form,
                                   const engram_spool_name *name, const engram_deposit *deposit,
                                   engram_visit *visit, engram_error *err);

/* A number that grows with each file that it finishes. */
uint64_t engram_scribe_progress(engram_scribe *scribe);

/* Waits for any file that would restore more than `n_had` of the tokens, but no longer than they
 * would take to evaluate. */
void engram_scribe_await(engram_scribe *scribe, const engram_form *form, engram_run tokens,
                         size_t n_had);

#endif
