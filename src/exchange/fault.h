/* Refusing a file that someone else made, with the cause and the place. */
#ifndef ENGRAM_EXCHANGE_FAULT_H
#define ENGRAM_EXCHANGE_FAULT_H

#include "base/error.h"

/* As engram_fail(), with the offset before the message. */
#define engram_fail_at(err, code, offset, ...)                                                     \
    (engram_error_set((err), (code), __VA_ARGS__), engram_error_at((err), (offset)), (code))

static inline void engram_error_at(engram_error *err, uint64_t offset)
{
    engram_error_prefix(err, "at byte %llu", (unsigned long long)offset);
}

/* For a file of n bytes that ends in the middle of something. */
static inline engram_status engram_fail_cut(engram_error *err, uint64_t n, const char *part)
{
    return engram_fail_at(err, ENGRAM_ERR_CORRUPT, n, "cut short, in %s", part);
}

#endif
