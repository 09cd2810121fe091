#include "vec/kernels.h"

#include "base/cpu.h"

#include <pthread.h>

static void unpack(const uint8_t *codes, size_t n_lines, uint8_t *levels)
{
    for (size_t line = 0; line < n_lines; line++) {
        for (size_t i = 0; i < ENGRAM_VEC_LINE; i++) {
            levels[i] = engram_vec_levels[codes[i] & 15];
            levels[ENGRAM_VEC_LINE + i] = engram_vec_levels[codes[i] >> 4];
        }
        codes += ENGRAM_VEC_LINE;
        levels += (size_t)2 * ENGRAM_VEC_LINE;
    }
}

static size_t score(const engram_tile *tile, const engram_vec_query *query, float floor,
                    engram_match *out)
{
    const uint8_t *levels = tile->levels;
    engram_match *next = out;
    for (size_t block = 0; block < tile->n_blocks; block++) {
        int32_t sums[ENGRAM_VEC_BLOCK] = {0};
        for (size_t word = 0; word < tile->n_words; word++) {
            const int8_t *weights = query->weights + word * ENGRAM_VEC_WORD;
            for (size_t row = 0; row < ENGRAM_VEC_BLOCK; row++)
                for (size_t i = 0; i < ENGRAM_VEC_WORD; i++) sums[row] += *levels++ * weights[i];
        }

        float scores[ENGRAM_VEC_BLOCK];
        unsigned mask = 0;
        for (size_t row = 0; row < ENGRAM_VEC_BLOCK; row++) {
            float scale = tile->scales[block * ENGRAM_VEC_BLOCK + row];
            scores[row] = (float)(sums[row] - query->bias) * scale;
            mask |= (unsigned)(scores[row] > floor) << row;
        }
        next = engram_vec_emit(tile, block, scores, mask, next);
    }
    return (size_t)(next - out);
}

const engram_vec_kernels engram_vec_kernels_scalar = {"scalar", unpack, score};

static const engram_vec_kernels *chosen = &engram_vec_kernels_scalar;

static void choose(void)
{
#ifdef __x86_64__
    if (engram_cpu_has_avx2()) chosen = &engram_vec_kernels_avx2;
    if (engram_cpu_has_avx512()) chosen = &engram_vec_kernels_avx512;
#endif
}

const engram_vec_kernels *engram_vec_kernels_get(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose);
    return chosen;
}
