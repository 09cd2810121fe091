/* Gathering documents' fingerprints, from whichever models took them, into one album. */
#ifndef ENGRAM_MEMORY_COLLECTION_H
#define ENGRAM_MEMORY_COLLECTION_H

#include "memory/printing.h"
#include "recall/album.h"

/* How one printer's fingerprints get into the album. */
typedef struct {
    bool needed, usable;
    engram_bridge bridge; /* empty if they are in its space already */
} engram_crossing;

typedef struct {
    engram *memory;
    engram_printers all;
    engram_crossing *crossings; /* by printer */
    engram_album album;         /* in the target's space */
    float *vector, *crossed;    /* room for one of any printer's, and one of the target's */
    int64_t passed_over;        /* a document that is not to be loaded again */
    size_t n_missing;
    engram_buffer damaged; /* to be taken again */
} engram_collection;

/* End the collection, even on failure. */
engram_status engram_collection_start(engram_collection *c, engram *memory, engram_error *err);

/* Fits the bridges that a space, or if it is not 0 one document, will need. Fingerprints that
 * cannot be bridged are left out, with a warning. Call it outside any transaction. */
engram_status engram_collection_prepare(engram_collection *c, const char *space, int64_t document,
                                        engram_error *err);

/* Adds them to the album. Inside a transaction, they are those of one moment. */
engram_status engram_collection_load(engram_collection *c, const char *space, int64_t document,
                                     engram_error *err);

/* Warns of what was missing. Call it outside any transaction. */
void engram_collection_end(engram_collection *c);

#endif
