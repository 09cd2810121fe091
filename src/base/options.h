/* The size-tagged structs through which the public API can grow. */
#ifndef ENGRAM_BASE_OPTIONS_H
#define ENGRAM_BASE_OPTIONS_H

#include "base/error.h"

/* A later field must not land in padding, which an older caller may have left unset. */
#define ENGRAM_ENDS_WITH(type, field)                                                              \
    _Static_assert(offsetof(type, field) + sizeof((type *)0)->field == sizeof(type),               \
                   #type " ends in padding")

/* Copies a caller's size-tagged struct, or NULL, into this version's, with zero in the fields that
 * the caller's lacks. Fields that this version lacks must be zero. */
engram_status engram_take_options(void *ours, size_t size, const void *theirs, engram_error *err);

/* The reverse: fills in a caller's size-tagged struct from this version's, with zero in the fields
 * that this version lacks. The caller's size stays. */
engram_status engram_give_facts(void *theirs, const void *ours, size_t size, engram_error *err);

/* Checks a number of threads, and turns 0 into the default. */
engram_status engram_take_threads(uint32_t asked, uint32_t *n_threads, engram_error *err);

#endif
