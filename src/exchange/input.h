/* A file or a pipe, read at any offset. Errors leave it to the caller to name the input.
 *
 * A pipe is copied to a temporary file, but only once its first bytes have been judged. */
#ifndef ENGRAM_EXCHANGE_INPUT_H
#define ENGRAM_EXCHANGE_INPUT_H

#include "base/buffer.h"

typedef struct {
    int fd;
    uint64_t size; /* known after engram_input_settle() */
} engram_input;

/* Appends the first n bytes to `head`, or all if there are fewer. */
engram_status engram_input_head(const engram_input *input, size_t n, engram_buffer *head,
                                engram_error *err);

/* Follows engram_input_head(), and precedes engram_input_read(). It may close the descriptor and
 * put another in its place. */
engram_status engram_input_settle(engram_input *input, const engram_buffer *head,
                                  engram_error *err);

/* Reads exactly n bytes. */
engram_status engram_input_read(const engram_input *input, uint64_t offset, void *out, size_t n,
                                engram_error *err);

#endif
