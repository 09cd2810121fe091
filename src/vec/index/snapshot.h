/* A file's first record: a whole index, with all its rows alive and in one table. */
#ifndef ENGRAM_VEC_INDEX_SNAPSHOT_H
#define ENGRAM_VEC_INDEX_SNAPSHOT_H

#include "vec/index/handle.h"
#include "vec/index/record.h"

/* The contents are tidy. Finishes the record. */
engram_status engram_snapshot_write(const engram_vec *index, engram_writer *w, engram_commit *out);

/* Fills a new handle, which borrows from the record. */
engram_status engram_snapshot_read(engram_vec *index, engram_record *record, uint32_t max_dim,
                                   engram_error *err);

#endif
