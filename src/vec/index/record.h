/* The records that follow a file's header. Each has a body, which the file's checksum covers and
 * whose arrays are aligned so that they can be used where they are mapped; then its rows'
 * originals. docs/formats.md has the layout. */
#ifndef ENGRAM_VEC_INDEX_RECORD_H
#define ENGRAM_VEC_INDEX_RECORD_H

#include "base/file.h"
#include "base/reader.h"
#include "vec/index/home.h"
#include "vec/index/originals.h"
#include "vec/index/table.h"

/* Failure sticks, and engram_record_finish() reports it. */
typedef struct {
    int fd;
    const char *name;
    uint64_t start, flushed, checksum;
    engram_buffer segment, pending; /* bytes on their way to the checksum, and then to the file */
    engram_status st;
    engram_error *err;
} engram_writer;

engram_writer engram_record_start(int fd, const char *name, engram_commit after, engram_error *err);
void engram_record_put(engram_writer *w, const void *bytes, size_t n);
void engram_record_put_u64(engram_writer *w, uint64_t value);
void engram_record_put_array(engram_writer *w, const void *bytes, size_t n);

/* Ends the body with a table, adds its originals, and tells what header would commit the record. */
engram_status engram_record_finish(engram_writer *w, const engram_table *table,
                                   const engram_originals *originals, engram_commit *out);

typedef struct {
    engram_reader body;
    uint64_t originals, originals_size; /* in the file */
} engram_record;

/* Takes the record at offset *at, which it moves on. Returns false if it overruns the file. */
bool engram_record_next(engram_mapping file, uint64_t *at, engram_record *out);

/* Moves a checksum on over a record. */
uint64_t engram_record_checksum(const engram_record *record, uint64_t checksum);

const void *engram_record_take_array(engram_record *record, uint64_t count, uint64_t size);

/* Takes the rest of the record as a table of table->shape, which borrows all but its places.
 * Returns false if out of memory; other failures are left in the reader. */
bool engram_record_take_table(engram_record *record, size_t original_size, engram_table *table);

#endif
