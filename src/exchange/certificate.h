/* A certificate: one document's fingerprint, and what made it, in under 1 KB. docs/formats.md
 * specifies it. */
#ifndef ENGRAM_EXCHANGE_CERTIFICATE_H
#define ENGRAM_EXCHANGE_CERTIFICATE_H

#include "base/buffer.h"
#include "base/digest.h"

enum { ENGRAM_CERTIFICATE_MAX = 1023 };

typedef struct {
    engram_digest space;
    const char *id, *title, *metadata, *model, *kind; /* UTF-8 */
    bool int8;
    size_t dim;
    float fingerprint[ENGRAM_CERTIFICATE_MAX];
} engram_certificate;

bool engram_certificate_recognise(const void *bytes, size_t n);

/* The size of its file, which may be more than is allowed. This ignores the fingerprint's numbers.
 */
size_t engram_certificate_size(const engram_certificate *c);

/* Replaces the contents of `out`. The certificate fits. */
engram_status engram_certificate_write(const engram_certificate *c, engram_buffer *out,
                                       engram_error *err);

/* *out borrows the bytes. The checksum is checked last, when all else has been filled in. */
engram_status engram_certificate_parse(const void *bytes, size_t n, engram_certificate *out,
                                       engram_error *err);

#endif
