/* Giving documents an end. store/barred.h says how it is recorded. */
#ifndef ENGRAM_MEMORY_SUPERSEDE_H
#define ENGRAM_MEMORY_SUPERSEDE_H

#include "memory/handle.h"

/* Adds a time of expiry to normalised metadata. */
engram_status engram_metadata_expire(engram_buffer *metadata, int64_t time, engram_error *err);

/* Marks a document of a space as superseded by another, inside the caller's transaction. */
engram_status engram_supersede(engram *memory, const char *space, const char *id,
                               const char *successor, engram_error *err);

#endif
