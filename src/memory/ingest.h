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

/* Notes which of the disks under a folder are mounted. Devices are renumbered now and then, so this
 * must come before adding the folder's files, which records their new numbers. */
engram_status engram_ingest_find_disks(engram_ingest *ingest, const char *folder,
                                       engram_error *err);

/* Drops the documents of files that are gone from under a folder. */
engram_status engram_ingest_drop_deleted(engram_ingest *ingest, const char *folder,
                                         engram_error *err);

/* Commits the inputs that were ended. If `outcome` is ENGRAM_OK, also removes the readings that no
 * passage has claimed. Returns the first failure. */
engram_status engram_ingest_finish(engram_ingest *ingest, engram_status outcome, engram_error *err);

/* ---- What importing shares with adding ---- */

/* Whether it is a file that was added, and has since been deleted. */
bool engram_origin_is_gone(const engram_origin *origin);

engram_digest engram_digest_of_document(const engram_source_document *document);

/* Visits the passages that a document would be stored as. They lack what only the store gives. */
engram_status engram_cut_passages(const engram_source_document *document,
                                  engram_stored_passage_fn *visit, void *user, engram_error *err);

/* Stores them, for the document with this id. */
engram_status engram_put_passages(engram *memory, int64_t id,
                                  const engram_source_document *document, engram_error *err);

#endif
