/* The handle behind engram.h, and what every public call does on its way in and out. */
#ifndef ENGRAM_MEMORY_HANDLE_H
#define ENGRAM_MEMORY_HANDLE_H

#include "base/fence.h"
#include "base/options.h"
#include "memory/choices.h"
#include "memory/embed.h"
#include "memory/engine.h"
#include "memory/sites.h"
#include "memory/tiers.h"
#include "memory/upstream.h"
#include "recall/shelf.h"

struct engram {
    engram_observer observer;
    char *folder;                   /* or a server's URL, less its secrets */
    char *url;                      /* with them; NULL for a folder */
    char *chosen[ENGRAM_N_CHOICES]; /* NULL leaves a choice to the store */
    uint32_t n_threads, n_context;
    engram_model_settings settings;
    uint64_t kv_budget, max_document_bytes, max_query_bytes;
    bool keeps_no_kv;
    engram_tier_settings tiers;
    engram_upstream upstream;
    const engram_fence *fence; /* hosting.h describes these two */
    bool forgoes_models;

    /* Each of these is set up by the first call that needs it. */
    engram_store *store;
    engram_site *sites;
    engram_engine engine; /* answers */
    engram_engine scout;  /* reads and searches in its place, if there is a search model */
    engram_embedding embedding;
    engram_shelf shelf;
    engram_gallery fingerprints, embeddings;
    engram_digest warned_of_shelf; /* the contents that were last found to be partly read */
    engram_buffer unread_prefixes; /* int64_t: documents that were imported without their KV */
    engram_buffer lent;            /* a string that the caller has borrowed */

    /* Of the call in progress. */
    engram_tally tally;
    double load_ms;
    bool warned_of_unstored, only_files_failed, store_would_not_open;
    const char *space_to_read; /* NULL for all */
};

static inline bool engram_has_upstream(const engram *memory)
{
    return memory->upstream.base.size > 0;
}

/* Starts a public call. */
engram_status engram_enter(engram *memory, engram_error *err);

/* Ends one: adds the call's counts to `tally`, which may be NULL, and returns `outcome`. */
engram_status engram_leave(engram *memory, engram_status outcome, engram_tally *tally);

/* Refuses a caller's tally that has no size, before there is any work for it to miss. */
engram_status engram_tally_check(const engram_tally *tally, engram_error *err);

/* Adds the counts that lie within the first `size` bytes. */
void engram_tally_add(engram_tally *total, size_t size, const engram_tally *more);

/* Opens a connection of the caller's own to the handle's store. */
engram_status engram_connect(const engram *memory, bool create, const engram_observer *observer,
                             engram_store **out, engram_error *err);

/* Opens the store if it is not open. Unless `create`, having none is ENGRAM_ERR_NOT_FOUND. */
engram_status engram_need_store(engram *memory, bool create, engram_error *err);

engram_status engram_fail_empty(const engram *memory, engram_error *err);

#endif
