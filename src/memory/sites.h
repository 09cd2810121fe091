/* A handle's connections to cold stores, and what it knows of their health.
 *
 * There can be several, since objects stay where they were put when a store chooses another. A cold
 * store holds only a cache, so its failure is not its caller's: the site is down for a while, and
 * the caller does without it. */
#ifndef ENGRAM_MEMORY_SITES_H
#define ENGRAM_MEMORY_SITES_H

#include "store/cold.h"
#include "store/cold_vault.h"

/* A place that is full, or may only be read, still serves answers. So each use has its own site. */
typedef enum { ENGRAM_TO_FETCH, ENGRAM_TO_CHANGE } engram_site_use;

typedef struct engram_site engram_site;

struct engram_site {
    engram_site *next;
    engram_site_use use;
    engram_vault *vault; /* may be NULL while it is down */
    engram_error fault;  /* ENGRAM_OK unless it is down */
    double failed_ms;
    bool reported; /* the user has heard of this outage */
    char place[];
};

/* Borrows the site of a place, for the life of the handle. It may be down. */
engram_status engram_need_site(engram *memory, const char *place, engram_site_use use,
                               engram_pace pace, engram_site **out, engram_error *err);
void engram_sites_free(engram_site *first);

static inline bool engram_site_is_up(const engram_site *site)
{
    return site->fault.code == ENGRAM_OK;
}

/* Takes note of how a call on its vault ended. Only an interruption or a lack of memory is passed
 * on; any other failure puts the site down. */
engram_status engram_site_note(engram_site *site, engram_status outcome, const engram_error *cause,
                               engram_error *err);

/* Warns of each outage that the user has not heard of, and of what follows from it. */
void engram_sites_warn(engram *memory, const char *consequence);

/* Fails if a place was found to be down, which then counts as heard of. */
engram_status engram_sites_insist(engram *memory, const char *place, engram_error *err);

/* Has every site tried again, however lately it failed. */
void engram_sites_rouse(engram *memory);

/* What the names of the store's new objects in a place start with. No other store's do. */
engram_status engram_site_folder(engram *memory, const engram_site *site, engram_cold_name *out,
                                 engram_error *err);

/* A name in that folder that has never been used. */
engram_status engram_site_new_name(engram *memory, const engram_site *site, engram_cold_name *out,
                                   engram_error *err);

/* Writes an object that has been announced, and catalogues how that ended. */
engram_status engram_site_upload(engram *memory, engram_site *site,
                                 const engram_cold_object *object, const void *bytes, bool *stored,
                                 engram_error *err);

/* Appends a place as a user would name it. */
void engram_put_place(const engram *memory, const char *place, engram_buffer *out);

#endif
