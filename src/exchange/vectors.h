/* A file of vectors, .npy or .fvecs, told apart by content and read a chunk at a time.
 *
 * Errors name the file, and count rows from 0. */
#ifndef ENGRAM_EXCHANGE_VECTORS_H
#define ENGRAM_EXCHANGE_VECTORS_H

#include "base/error.h"

typedef struct engram_vectors engram_vectors;

typedef struct {
    const float *rows; /* never NULL; borrowed until the next chunk is read */
    size_t n;
    uint64_t first_row;
    bool last;
} engram_chunk;

/* Reads the header, and checks the file's size against it. The descriptor may be a pipe's, and
 * stays the caller's to close at any time. `name` is borrowed. Release *out with
 * engram_vectors_close(); it is NULL on failure. */
engram_status engram_vectors_open(int fd, const char *name, engram_vectors **out,
                                  engram_error *err);

/* Accepts NULL. */
void engram_vectors_close(engram_vectors *vectors);

const char *engram_vectors_name(const engram_vectors *vectors);
size_t engram_vectors_dim(const engram_vectors *vectors); /* at least 1 */
uint64_t engram_vectors_count(const engram_vectors *vectors);

/* Reads the next rows: as many as fit in n_bytes of floats, but at least one if any is left. */
engram_status engram_vectors_next(engram_vectors *vectors, size_t n_bytes, engram_chunk *out,
                                  engram_error *err);

#endif
