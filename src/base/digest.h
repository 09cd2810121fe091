/* SHA-256: the names of things whose content someone else may have chosen. */
#ifndef ENGRAM_BASE_DIGEST_H
#define ENGRAM_BASE_DIGEST_H

#include "base/observer.h"

typedef struct {
    uint8_t bytes[32];
} engram_digest;

typedef struct {
    char text[2 * sizeof(engram_digest) + 1];
} engram_hex;

engram_digest engram_digest_of(const void *bytes, size_t n);

/* The digest of `parent` followed by the bytes: a name that depends on all that came before. */
engram_digest engram_digest_chain(const engram_digest *parent, const void *bytes, size_t n);

/* Reports progress as `activity`, and can be cancelled. */
engram_status engram_digest_file(const char *path, const char *activity,
                                 const engram_observer *observer, engram_digest *out,
                                 engram_error *err);

bool engram_digest_equal(const engram_digest *a, const engram_digest *b);

engram_hex engram_digest_hex(const engram_digest *digest);

/* Accepts exactly what engram_digest_hex() writes. */
bool engram_digest_parse(const char *hex, engram_digest *out);

#endif
