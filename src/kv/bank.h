/* A bank: what one of llama.cpp's caches holds for a run of tokens, in the cache's own type.
 *
 * Nothing here needs a model. A bank borrows its rows, from an image or from stored bytes. */
#ifndef ENGRAM_KV_BANK_H
#define ENGRAM_KV_BANK_H

#include "kv/geometry.h"

/* A recurrent layer's two states, short and long, stand in for keys and values. */
typedef enum { ENGRAM_KEYS, ENGRAM_VALUES, ENGRAM_N_SIDES } engram_side;

/* One of ggml's types that a cache can have. */
typedef struct {
    uint32_t id;
    const char *name;
    size_t block, block_size; /* this many numbers take this many bytes */
} engram_type;

enum { ENGRAM_TYPE_F16 = 1 };

/* Each returns NULL if no cache has that type. */
const engram_type *engram_type_of(uint32_t id);
const engram_type *engram_type_named(const char *name);

/* Of one token's keys, or values, in one layer. */
typedef struct {
    uint32_t type, size;
} engram_row_format;

typedef struct {
    size_t n_sides; /* 1 under MLA, which has no values; 0 if the model has no such cache */
    size_t n_layers;
    size_t depth; /* of the whole model, which only a recurrent cache records */
    engram_row_format rows[ENGRAM_N_SIDES][ENGRAM_MAX_LAYERS];
} engram_bank_shape;

typedef struct {
    engram_bank_shape shape;
    size_t first_position, n_tokens; /* a recurrent state counts as its last token's row */
    bool transposed; /* values lie as [dimension][cell], as they do without flash attention */
    uint32_t *cells; /* for each token, where it lies; NULL if they are in order */
    uint8_t *rows[ENGRAM_N_SIDES][ENGRAM_MAX_LAYERS];
} engram_bank;

static inline size_t engram_bank_end(const engram_bank *bank)
{
    return bank->first_position + bank->n_tokens;
}

/* Whether the type is a cache's, and the size a whole number of its blocks. */
bool engram_row_format_is_sound(engram_row_format format);

/* The numbers in a row of a sound format. */
size_t engram_row_width(engram_row_format format);

bool engram_bank_shape_equal(const engram_bank_shape *a, const engram_bank_shape *b);

/* The bytes of one token, in all layers. */
size_t engram_bank_token_size(const engram_bank_shape *shape);

/* Copy the row of a position that the bank has. */
void engram_bank_get(const engram_bank *bank, engram_side side, size_t layer, size_t position,
                     void *row);
void engram_bank_put(const engram_bank *bank, engram_side side, size_t layer, size_t position,
                     const void *row);

void engram_bank_zero(const engram_bank *bank);

/* Copies one layer, at the positions that both banks have. They are of one shape, and `to` is in
 * order. Threads may copy different layers at once. */
void engram_bank_copy(const engram_bank *to, const engram_bank *from, size_t layer);
void engram_bank_copy_side(const engram_bank *to, const engram_bank *from, engram_side side,
                           size_t layer);

/* llama.cpp mixes each block of a row with a Hadamard transform before it quantises them. This does
 * that to n numbers, and also undoes it. A block of 0 leaves them alone. */
void engram_mix(float *numbers, size_t n, size_t block);

#endif
