/* The ENGRAM paper's .eng file, version 1.2. docs/formats.md says how its gaps are filled. */
#ifndef ENGRAM_EXCHANGE_PAPER_H
#define ENGRAM_EXCHANGE_PAPER_H

#include "base/buffer.h"

enum { ENGRAM_PAPER_MAX_HEAD = 1024 };

typedef struct {
    uint16_t architecture, n_layers, head_dim;
    float fingerprint[2 * ENGRAM_PAPER_MAX_HEAD]; /* f0 and then f1, of head_dim each */
    struct json_t *metadata;                      /* an object */
} engram_paper;

bool engram_paper_recognise(const void *bytes, size_t n);

/* Appends the file's bytes. */
engram_status engram_paper_write(const engram_paper *paper, engram_buffer *out, engram_error *err);

/* Release out->metadata with json_decref(); it is NULL on failure. */
engram_status engram_paper_parse(const void *bytes, size_t n, engram_paper *out, engram_error *err);

#endif
