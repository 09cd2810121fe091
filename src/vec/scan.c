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
typedef struct scan {
    const engram_codes *codes;
    const engram_vec_query *queries;
    size_t n_queries, per_task;
    bool (*run)(const struct scan *s, size_t first, size_t n);

    size_t k; /* for the best rows */
    engram_match *best_rows;

    engram_row_groups groups; /* for the best of each group */
    float floor, *best_of_groups;
} scan;

static bool run_task(void *user, size_t task)
{
    const scan *s = user;
    size_t first = task * s->per_task;
    return s->run(s, first, engram_min(s->per_task, s->n_queries - first));
}

static bool share_out(scan *s, uint32_t n_threads)
{
    if (s->n_queries == 0) return true;
    size_t n_shares = engram_min(n_threads, 1 + s->codes->n_rows * s->n_queries / MIN_PER_THREAD);
    s->per_task = engram_min(engram_groups(s->n_queries, n_shares), MAX_QUERIES_PER_TASK);
    return engram_parallel((uint32_t)n_shares, engram_groups(s->n_queries, s->per_task), run_task,
                           s);
}

typedef struct {
    _Alignas(ENGRAM_VEC_LINE) uint8_t levels[TILE_ROWS * ENGRAM_VEC_MAX_DIM];
    uint8_t table[16];
    const engram_vec_kernels *kernels;
} unpacker;

static void start_unpacking(unpacker *u)
{
    engram_quantiser_levels(u->table);
    u->kernels = engram_vec_kernels_at(0);
}

static engram_scan_tile unpack(unpacker *u, const engram_codes *codes, size_t row)
{
    engram_scan_tile tile = {
        .levels = u->levels,
        .scales = (const float *)codes->scales.data + row,
        .n_blocks = engram_groups(engram_min(TILE_ROWS, codes->n_rows - row), ENGRAM_VEC_BLOCK),
        .n_words = codes->padded / ENGRAM_VEC_WORD,
        .first_row = (uint32_t)row,
    };
    u->kernels->unpack((const uint8_t *)codes->blocks.data + row * codes->padded / 2,
                       tile.n_blocks * tile.n_words / 2, u->table, u->levels);
    return tile;
}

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

static void fill_lists(const scan *s, const engram_vec_query *queries, shortlist *lists, size_t n)
{
    unpacker u;
    start_unpacking(&u);
    for (size_t row = 0; row < s->codes->n_rows; row += TILE_ROWS) {
        engram_scan_tile tile = unpack(&u, s->codes, row);
        for (size_t i = 0; i < n; i++) {
            shortlist *list = &lists[i];
            list->n += u.kernels->score(&tile, &queries[i], list->floor, list->matches + list->n);
            if (list->n >= 2 * s->k) trim(list, s->k);
        }
    }
}

static bool find_best_rows(const scan *s, size_t first, size_t n)
{
    size_t capacity = 2 * s->k + TILE_ROWS;
    engram_match *matches = malloc(n * capacity * sizeof *matches);
    if (!matches) return false;

    shortlist lists[MAX_QUERIES_PER_TASK];
    for (size_t i = 0; i < n; i++) lists[i] = (shortlist){matches + i * capacity, 0, -INFINITY};
    fill_lists(s, s->queries + first, lists, n);

    for (size_t i = 0; i < n; i++) {
        trim(&lists[i], s->k);
        engram_match *out = s->best_rows + (first + i) * s->k;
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
    scan s = {codes, queries, n_queries, .run = find_best_rows, .k = k, .best_rows = out};
    return share_out(&s, n_threads);
}

static bool find_best_of_groups(const scan *s, size_t first, size_t n)
{
    unpacker u;
    start_unpacking(&u);
    for (size_t row = 0; row < s->codes->n_rows; row += TILE_ROWS) {
        engram_scan_tile tile = unpack(&u, s->codes, row);
        for (size_t i = first; i < first + n; i++) {
            const engram_vec_query *query = &s->queries[i];
            engram_match above[TILE_ROWS];
            size_t n_above = query->scale > 0
                                 ? u.kernels->score(&tile, query, s->floor / query->scale, above)
                                 : 0;
            for (size_t j = 0; j < n_above; j++) {
                float *best = &s->best_of_groups[i * s->groups.n + s->groups.of_rows[above[j].row]];
                float score = above[j].score * query->scale;
                *best = score > *best ? score : *best;
            }
        }
    }
    return true;
}

bool engram_codes_scan_groups(const engram_codes *codes, engram_row_groups groups,
                              const engram_vec_query *queries, size_t n_queries, float floor,
                              uint32_t n_threads, float *out)
{
    for (size_t i = 0; i < n_queries * groups.n; i++) out[i] = floor;
    scan s = {codes,
              queries,
              n_queries,
              .run = find_best_of_groups,
              .groups = groups,
              .floor = floor,
              .best_of_groups = out};
    return share_out(&s, n_threads);
}
