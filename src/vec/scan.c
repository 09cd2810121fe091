#include "vec/scan.h"

#include "base/number.h"
#include "base/parallel.h"
#include "vec/best.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    TILE_ROWS = 128,           /* unpacked, at most 16 KB: it stays in L1 while the queries pass */
    MIN_PER_THREAD = 1 << 18,  /* row-query pairs; fewer take less time than starting a thread */
    MAX_QUERIES_PER_TASK = 64, /* more would push their shortlists out of L2 */
};

bool engram_codes_append(engram_codes *codes, const uint8_t *code, float scale)
{
    size_t block_size = codes->padded / 2 * ENGRAM_VEC_BLOCK;
    size_t lane = codes->n_rows % ENGRAM_VEC_BLOCK;
    if (codes->n_rows > UINT32_MAX - ENGRAM_VEC_BLOCK) return false;
    if (lane == 0) {
        void *block = engram_buffer_extend(&codes->blocks, block_size);
        float *scales = engram_buffer_extend(&codes->scales, ENGRAM_VEC_BLOCK * sizeof *scales);
        if (!block || !scales) return false;
        memset(block, 0, block_size);
        /* An empty lane scores NaN, which is above no floor. */
        for (size_t i = 0; i < ENGRAM_VEC_BLOCK; i++) scales[i] = NAN;
    }

    uint8_t *block = (uint8_t *)codes->blocks.data + codes->blocks.size - block_size;
    for (size_t word = 0; word < codes->padded / 2 / ENGRAM_VEC_WORD; word++)
        memcpy(block + word * ENGRAM_VEC_LINE + lane * ENGRAM_VEC_WORD,
               code + word * ENGRAM_VEC_WORD, ENGRAM_VEC_WORD);
    ((float *)codes->scales.data)[codes->n_rows++] = scale;
    return true;
}

void engram_codes_free(engram_codes *codes)
{
    engram_buffer_free(&codes->blocks);
    engram_buffer_free(&codes->scales);
    codes->n_rows = 0;
}

/* Threads share out the queries, not the rows, so there is nothing to merge. */
typedef struct {
    const engram_codes *codes;
    const engram_vec_query *queries;
    size_t n_queries, per_task, k;
    engram_match *out;
} scan;

/* The rows that may yet be among a query's best. It is cut back to k when it reaches 2k. */
typedef struct {
    engram_match *matches;
    size_t n;
    float floor;
} shortlist;

static void trim(shortlist *list, size_t k)
{
    engram_best_select(list->matches, list->n, k);
    list->n = k;
    list->floor = list->matches[k - 1].score;
}

static void scan_rows(const scan *s, const engram_vec_query *queries, shortlist *lists, size_t n)
{
    const engram_vec_kernels *kernels = engram_vec_kernels_at(0);
    const engram_codes *codes = s->codes;
    _Alignas(ENGRAM_VEC_LINE) uint8_t levels[TILE_ROWS * ENGRAM_VEC_MAX_DIM];
    uint8_t table[16];
    engram_quantiser_levels(table);

    for (size_t row = 0; row < codes->n_rows; row += TILE_ROWS) {
        engram_tile tile = {
            .levels = levels,
            .scales = (const float *)codes->scales.data + row,
            .n_blocks = engram_groups(engram_min(TILE_ROWS, codes->n_rows - row), ENGRAM_VEC_BLOCK),
            .n_words = codes->padded / ENGRAM_VEC_WORD,
            .first_row = (uint32_t)row,
        };
        kernels->unpack((const uint8_t *)codes->blocks.data + row * codes->padded / 2,
                        tile.n_blocks * tile.n_words / 2, table, levels);
        for (size_t i = 0; i < n; i++) {
            shortlist *list = &lists[i];
            list->n += kernels->score(&tile, &queries[i], list->floor, list->matches + list->n);
            if (list->n >= 2 * s->k) trim(list, s->k);
        }
    }
}

static bool scan_task(void *user, size_t task)
{
    const scan *s = user;
    size_t first = task * s->per_task, n = engram_min(s->per_task, s->n_queries - first);
    size_t capacity = 2 * s->k + TILE_ROWS;
    engram_match *matches = malloc(n * capacity * sizeof *matches);
    if (!matches) return false;

    shortlist lists[MAX_QUERIES_PER_TASK];
    for (size_t i = 0; i < n; i++) lists[i] = (shortlist){matches + i * capacity, 0, -INFINITY};
    scan_rows(s, s->queries + first, lists, n);

    for (size_t i = 0; i < n; i++) {
        trim(&lists[i], s->k);
        engram_match *out = s->out + (first + i) * s->k;
        for (size_t j = 0; j < s->k; j++) {
            out[j] = lists[i].matches[j];
            out[j].score *= s->queries[first + i].scale;
        }
    }
    free(matches);
    return true;
}

bool engram_codes_scan(const engram_codes *codes, const engram_vec_query *queries, size_t n_queries,
                       size_t k, uint32_t n_threads, engram_match *out)
{
    if (n_queries == 0) return true;
    size_t n_shares = engram_min(n_threads, 1 + codes->n_rows * n_queries / MIN_PER_THREAD);
    size_t per_task = engram_min(engram_groups(n_queries, n_shares), MAX_QUERIES_PER_TASK);
    scan s = {codes, queries, n_queries, per_task, k, out};
    return engram_parallel((uint32_t)n_shares, engram_groups(n_queries, per_task), scan_task, &s);
}
