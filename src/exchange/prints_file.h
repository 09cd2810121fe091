/* A file of documents' fingerprints, without their text. It is safetensors; docs/formats.md
 * specifies it. */
#ifndef ENGRAM_EXCHANGE_PRINTS_FILE_H
#define ENGRAM_EXCHANGE_PRINTS_FILE_H

#include "base/buffer.h"
#include "base/digest.h"
#include "exchange/safetensors.h"

typedef enum {
    ENGRAM_PRINTS_VECTORS, /* f16[passage][dim], a document after another */
    ENGRAM_PRINTS_ANCHORS, /* f16[anchor][dim] */
    ENGRAM_PRINTS_COUNTS,  /* u32: each document's passages */
    ENGRAM_PRINTS_IDS,     /* UTF-8, each with its NUL */
    ENGRAM_PRINTS_TITLES,  /* likewise */
    ENGRAM_PRINTS_N_PARTS
} engram_prints_part;

typedef struct {
    const char *model, *kind;
    engram_digest space, anchor_texts;
    size_t dim;
    struct {
        const void *bytes; /* at any alignment */
        size_t size;
    } parts[ENGRAM_PRINTS_N_PARTS];
    engram_safetensors header; /* of a parsed file: it owns the two strings */
} engram_prints_file;

/* Appends the file's bytes. */
engram_status engram_prints_file_write(const engram_prints_file *file, engram_buffer *out,
                                       engram_error *err);

/* On success the parts agree with one another, the numbers are finite, and there is at least one
 * document, each with an id and a passage. *out borrows the bytes; free it, even on failure. */
engram_status engram_prints_file_parse(const void *bytes, size_t n, engram_prints_file *out,
                                       engram_error *err);

void engram_prints_file_free(engram_prints_file *file);

#endif
