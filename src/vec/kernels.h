/* The scan's inner loops, once per instruction set. All give exactly the scalar one's results.
 *
 * Rows lie in blocks of 16. A block is a run of 64-byte lines, and a line holds the same four bytes
 * of each row, so a vector lane sums one row and nothing is ever added across lanes. */
#ifndef ENGRAM_VEC_KERNELS_H
#define ENGRAM_VEC_KERNELS_H

#include "vec/quantiser.h"

#include <string.h>

enum { ENGRAM_VEC_BLOCK = 16, ENGRAM_VEC_WORD = 4, ENGRAM_VEC_LINE = 64 };

typedef struct {
    float score;
    uint32_t row;
} engram_match;

/* Some blocks, unpacked to a byte per dimension so that many queries can share the work. */
typedef struct {
    const uint8_t *levels;
    const float *scales;
    size_t n_blocks, n_words; /* words per unpacked row */
    uint32_t first_row;
} engram_tile;

typedef struct {
    const char *name;

    /* Turns each line of codes into two lines of levels: its low nibbles', then its high ones'. */
    void (*unpack)(const uint8_t *codes, size_t n_lines, uint8_t *levels);

    /* Writes the rows that score above `floor`, in order, and returns their number. Scores leave
     * out query->scale, which changes no ranking. */
    size_t (*score)(const engram_tile *tile, const engram_vec_query *query, float floor,
                    engram_match *out);
} engram_vec_kernels;

extern const engram_vec_kernels engram_vec_kernels_scalar;
extern const engram_vec_kernels engram_vec_kernels_avx2;
extern const engram_vec_kernels engram_vec_kernels_avx512;

/* The fastest that this CPU runs. */
const engram_vec_kernels *engram_vec_kernels_get(void);

/* For kernels: four weights as one integer, ready to be broadcast. */
static inline int32_t engram_vec_word(const engram_vec_query *query, size_t word)
{
    int32_t weights;
    memcpy(&weights, query->weights + word * ENGRAM_VEC_WORD, sizeof weights);
    return weights;
}

/* For kernels: appends the rows of a block whose bits are set in `mask`. */
static inline engram_match *engram_vec_emit(const engram_tile *tile, size_t block,
                                            const float *scores, unsigned mask, engram_match *out)
{
    uint32_t first = tile->first_row + (uint32_t)(block * ENGRAM_VEC_BLOCK);
    for (; mask != 0; mask &= mask - 1) {
        uint32_t lane = (uint32_t)__builtin_ctz(mask);
        *out++ = (engram_match){scores[lane], first + lane};
    }
    return out;
}

#endif
