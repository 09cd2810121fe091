#include "store/claims.h"

#include "store/backend.h"

typedef struct {
    int64_t passage;
    bool visited;
    engram_stored_passage_fn *visit;
    void *user;
} claim;

static engram_status visit_if_claimed(const engram_stored_passage *passage, void *user,
                                      engram_error *err)
{
    claim *c = user;
    c->visited = passage->id == c->passage;
    return c->visited ? c->visit(passage, c->user, err) : ENGRAM_OK;
}

engram_status engram_store_claim_unread(engram_store *store, int64_t reader, const char *space,
                                        int64_t after, engram_stored_passage_fn *visit, void *user,
                                        engram_error *err)
{
    const engram_lease_ops *leases = store->backend->leases;
    if (!leases) return engram_store_next_unread(store, reader, space, after, visit, user, err);

    engram_status st = ENGRAM_OK;
    for (claim c = {after, false, visit, user}; st == ENGRAM_OK && !c.visited;) {
        st = leases->claim(store, reader, space, c.passage, &c.passage, err);
        if (st != ENGRAM_OK || !c.passage) break;
        /* Its last holder may have finished it while the claim was being made. */
        st = engram_store_next_unread(store, reader, space, c.passage - 1, visit_if_claimed, &c,
                                      err);
    }
    return st;
}

engram_status engram_store_release_claims(engram_store *store, engram_error *err)
{
    return store->backend->leases ? store->backend->leases->release(store, err) : ENGRAM_OK;
}

bool engram_store_keeps_claims(const engram_store *store)
{
    return store->backend->leases != NULL;
}
