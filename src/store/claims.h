/* Sharing a reader's backlog, so that no two workers read the same passage. Only a server keeps
 * claims; in a folder, every unread passage is anyone's. Use these outside any transaction. */
#ifndef ENGRAM_STORE_CLAIMS_H
#define ENGRAM_STORE_CLAIMS_H

#include "store/documents.h"

/* As engram_store_next_unread(), but it passes over those that other workers have claimed, and
 * claims the one that it visits. */
engram_status engram_store_claim_unread(engram_store *store, int64_t reader, const char *space,
                                        int64_t after, engram_stored_passage_fn *visit, void *user,
                                        engram_error *err);

/* Gives up all of this connection's claims. */
engram_status engram_store_release_claims(engram_store *store, engram_error *err);

/* Whether a passage can be passed over. */
bool engram_store_keeps_claims(const engram_store *store);

#endif
