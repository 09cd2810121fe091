/* An image: one sequence's memory, in the bytes that llama.cpp saves and restores.
 *
 * This is the only code that knows their layout. They carry no version, change between llama.cpp's
 * releases without notice, and depend on the model, so they are never stored. Their layout is
 * found by trying those that are known, until one accounts for every byte. */
#ifndef ENGRAM_KV_IMAGE_H
#define ENGRAM_KV_IMAGE_H

#include "kv/bank.h"

/* The caches that a model can have, in the order of their bytes. */
typedef enum {
    ENGRAM_FULL,      /* every token */
    ENGRAM_WINDOW,    /* the latest tokens, for layers that see no others */
    ENGRAM_RECURRENT, /* a state that sums up all the tokens */
    ENGRAM_N_BANKS
} engram_bank_kind;

/* What differs between two contexts that hold the very same KV. */
typedef struct {
    size_t n_streams;
    size_t cell_extra; /* M-RoPE's x and y take 8 bytes a cell, or with the token, 12 */
    bool transposed;
} engram_dialect;

/* Start from {0}. */
typedef struct {
    engram_dialect dialect;
    engram_bank banks[ENGRAM_N_BANKS];
    uint8_t *bytes; /* as llama_state_seq_set_data() takes them; NULL if the rows are borrowed */
    size_t size;
} engram_image;

/* An image's own bytes start with a header that a file does not have. */
enum { ENGRAM_IMAGE_HEADER_SIZE = 8, ENGRAM_MAX_STREAMS = 256 };

static inline bool engram_image_has(const engram_image *image, engram_bank_kind kind)
{
    return image->banks[kind].shape.n_sides > 0;
}

/* The position after its last token. */
size_t engram_image_end(const engram_image *image);

/* The type of its attention's keys, or values; NULL if it has none. */
const engram_type *engram_image_type(const engram_image *image, engram_side side);

/* Whether the same model could have made both, with caches of any type. */
bool engram_image_is_akin(const engram_image *a, const engram_image *b);

/* Whether the same model, with the same type of cache, could have made both. */
bool engram_image_is_like(const engram_image *a, const engram_image *b);

/* Reads a file from `offset` to its end, and borrows its bytes. Anything but one sequence of
 * consecutive tokens is ENGRAM_ERR_CORRUPT, with the offset. Free the image, even on failure. */
engram_status engram_image_parse(engram_image *image, const uint8_t *bytes, size_t size,
                                 size_t offset, engram_error *err);

/* The same for what llama_state_seq_get_data() wrote. Takes ownership of `bytes`, which came from
 * malloc(), even on failure, which is ENGRAM_ERR_UNSUPPORTED. */
engram_status engram_image_adopt(engram_image *image, uint8_t *bytes, size_t size,
                                 engram_error *err);

/* Gives bytes to an image whose dialect is set, and its banks' shapes and positions. Their rows are
 * then the caller's to fill. `tokens`, which may be NULL, is indexed by position. */
engram_status engram_image_lay_out(engram_image *image, const int32_t *tokens, engram_error *err);

/* The same, without room for the rows: each of the banks' pointers is to where its rows belong
 * among the other bytes. This is for an image that is written out a piece at a time. */
engram_status engram_image_outline(engram_image *image, const int32_t *tokens, engram_error *err);

void engram_image_free(engram_image *image);

#endif
