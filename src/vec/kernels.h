/* The inner loops, once per instruction set. All give exactly the scalar ones' results.
 *
 * What is scanned lies in blocks of 16 rows, so that a vector lane sums one row. Arrays that are
 * said to have slack are followed by ENGRAM_VEC_LINE more bytes, which kernels may touch. */
#ifndef ENGRAM_VEC_KERNELS_H
#define ENGRAM_VEC_KERNELS_H

#include "base/error.h"
#include "vec/levels.h"
#include "vec/quantiser.h"

enum {
    ENGRAM_VEC_BLOCK = 16,
    ENGRAM_VEC_WORD = 4,
    ENGRAM_VEC_LINE = 64,
    ENGRAM_SIEVE_MAX = 31, /* of a table's entry: eight can be added in a byte */
    ENGRAM_MATRIX_GROUP = 4
};

typedef struct {
    float score;
    uint32_t row;
} engram_match;

/* ---- Short codes ---------------------------------------------------------------------------- */

/* Some blocks, unpacked to a byte per dimension so that many queries can share the work. A block is
 * a run of lines, and a line holds the same word of each row. */
typedef struct {
    const uint8_t *levels;
    const float *scales;
    size_t n_blocks, n_words; /* words per unpacked row */
    uint32_t first_row;
} engram_scan_tile;

/* ---- Long codes ----------------------------------------------------------------------------- */

/* A row as bit planes of n_bytes each, with slack. Bit j of a plane's byte i belongs to dimension
 * j * n_bytes + i. */
typedef struct {
    const uint8_t *signs;
    const uint8_t *sizes; /* bits - 1 planes, the least significant first */
} engram_code;

/* A query in the same order, as signs and sizes: CPUs multiply unsigned by signed. */
typedef struct {
    size_t n_bytes, stride; /* the second is the first, padded to whole lines */
    uint8_t *signs;         /* one plane of `stride` bytes */
    uint8_t *sizes;         /* for each bit, `stride` bytes of at most 127, and zero in padding */
} engram_weights;

/* A plane of signs for many rows. A block holds its rows' first bytes, then their second ones, and
 * so on. The other arrays have a number per row, up to a whole block. */
typedef struct {
    const uint8_t *blocks;
    size_t n_bytes;
    const float *sign_scales, *scales, *offsets;
} engram_plane;

/* A row's place among a block's 16 bytes. Summed as 16-bit words, the halves part in order. */
static inline size_t engram_plane_lane(size_t row)
{
    return row % 8 * 2 + row % ENGRAM_VEC_BLOCK / 8;
}

/* A query, ready to bound the scores of a plane's rows by
 *     sign scale * step * (sum of look-ups - middle) + scale * margin + offset * lean. */
typedef struct {
    uint8_t *low, *high; /* for each byte of a row, a table of 16 for either nibble */
    float middle, step, margin, lean;
} engram_sieve;

/* ---- The kernels ---------------------------------------------------------------------------- */

typedef struct {
    const char *name;

    /* Turns each line of short codes into two lines of levels: its low nibbles', then the others'.
     */
    void (*unpack)(const uint8_t *codes, size_t n_lines, const uint8_t table[16], uint8_t *levels);

    /* Writes the rows that score above `floor`, in order, and returns their number. Scores leave
     * out query->scale, which changes no ranking. */
    size_t (*score)(const engram_scan_tile *tile, const engram_vec_query *query, float floor,
                    engram_match *out);

    /* Likewise, the rows of blocks [first, end) whose bounds are above `floor`. `out` has
     * room for all their rows. */
    size_t (*sift)(const engram_plane *plane, size_t first, size_t end, const engram_sieve *sieve,
                   float floor, engram_match *out);

    /* The dot product of a row's levels with the weights. */
    int32_t (*dot)(engram_code code, unsigned bits, const engram_weights *weights);

    /* Writes a row's 8 * n_bytes levels to an array with slack. */
    void (*expand)(engram_code code, unsigned bits, size_t n_bytes, int8_t *levels);

    /* out[vector * n_rows + row] is a dot product. The matrix has whole groups of rows, each padded
     * with zeros to whole lines, and no entry above 127. The vectors have slack. */
    void (*multiply)(const uint8_t *matrix, size_t n_rows, const int8_t *vectors, size_t n_vectors,
                     size_t dim, int32_t *out);
} engram_vec_kernels;

extern const engram_vec_kernels engram_vec_kernels_scalar;
extern const engram_vec_kernels engram_vec_kernels_avx2;
extern const engram_vec_kernels engram_vec_kernels_avx512;
extern const engram_vec_kernels engram_vec_kernels_neon;

/* Those that this CPU runs, fastest first; NULL past the last. */
const engram_vec_kernels *engram_vec_kernels_at(size_t index);

/* By name; if that is NULL, by $ENGRAM_KERNELS; failing both, the fastest. */
engram_status engram_vec_kernels_find(const char *name, const engram_vec_kernels **out,
                                      engram_error *err);

#endif
