/* Each later record of a file: the rows that were removed, and those that were added. */
#ifndef ENGRAM_VEC_INDEX_DELTA_H
#define ENGRAM_VEC_INDEX_DELTA_H

#include "vec/index/handle.h"
#include "vec/index/record.h"

/* About the size of the record of what the file lacks; 0 if that is nothing. */
uint64_t engram_delta_size(const engram_vec *index);

/* Finishes the record. */
engram_status engram_delta_write(const engram_vec *index, engram_writer *w, engram_commit *out);

engram_status engram_delta_read(engram_vec *index, engram_record *record, engram_error *err);

#endif
