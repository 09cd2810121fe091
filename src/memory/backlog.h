/* Working through the passages that a reader has yet to read, a lot at a time. */
#ifndef ENGRAM_MEMORY_BACKLOG_H
#define ENGRAM_MEMORY_BACKLOG_H

#include "model/context.h"
#include "sketch/vector.h"

/* As many different passages as go through a model at once. */
typedef struct {
    size_t n;
    engram_digest digests[ENGRAM_MAX_RUNS];
    engram_buffer texts[ENGRAM_MAX_RUNS];  /* as a model is shown them, with their titles */
    engram_buffer tokens[ENGRAM_MAX_RUNS]; /* if the backlog has a model */
} engram_lot;

/* Commits a vector for each passage of a lot, as a reader's readings. */
engram_status engram_lot_put_vectors(engram *memory, int64_t reader,
                                     const engram_vector_space *space, const engram_lot *lot,
                                     const float *vectors, engram_error *err);

typedef struct {
    int64_t reader;
    const engram_model *model; /* whose tokens fill a lot and measure progress; NULL for bytes */
    const char *activity;      /* for progress */
    /* Reads a lot, which it borrows, and commits the readings. */
    engram_status (*read)(const engram_lot *lot, void *user, engram_error *err);
    void *user;
} engram_backlog;

/* A reader whose backlog is every passage, however many workers there are. */
enum { ENGRAM_NOBODY = -1 };

/* Shares the work with any other workers, and returns when all of it is done. The call's tally
 * counts its own part of the longest backlog that it cleared. */
engram_status engram_clear_backlog(engram *memory, const engram_backlog *backlog,
                                   engram_error *err);

#endif
