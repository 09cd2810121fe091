/* Putting documents into the store.
 *
 * An input, which is a file or a stream, goes in whole or not at all. Inputs share a transaction
 * for up to a second, because a commit waits for the disk. */
#ifndef ENGRAM_MEMORY_INGEST_H
#define ENGRAM_MEMORY_INGEST_H

#include "memory/handle.h"
#include "store/documents.h"
#include "store/origins.h"
#include "text/source.h"

/* Start from {memory, space}, with "" as the origin's path. */
typedef struct {
    engram *memory;
    const char *space;

    /* The caller describes each input before its first document. */
    const char *name; /* for an input that is one document; if NULL, one is made up */
    engram_origin origin;

    bool store_failed; /* the last failure was the store's, so no other input will fare better */
    bool collided;     /* the last failure was an id that another origin holds */
    bool in_batch, in_input;
    double batch_started;
    engram_tally of_input, of_batch;
    engram_buffer disks; /* uint64_t: recorded devices of which some file is still there */
} engram_ingest;

/* An engram_source_fn, whose user is the ingest. */
engram_status engram_ingest_document(const engram_source_document *document, void *user,
                                     engram_error *err);

/* Ends an input. If `outcome` is ENGRAM_OK, drops what its file used to hold and no longer does;
 * otherwise undoes it. Returns the first failure. */
engram_status engram_ingest_end_input(engram_ingest *ingest, engram_status outcome,
                                      engram_error *err);

/* Commits the inputs that were ended. If `outcome` is ENGRAM_OK, also removes the readings that no
 * passage has claimed. Returns the first failure. */
engram_status engram_ingest_finish(engram_ingest *ingest, engram_status outcome, engram_error *err);

#endif
