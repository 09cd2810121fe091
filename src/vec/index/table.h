/* Coded rows, as columns. What every search reads of every row lies in blocks, apart from the
 * rest, which is each row's body. */
#ifndef ENGRAM_VEC_INDEX_TABLE_H
#define ENGRAM_VEC_INDEX_TABLE_H

#include "base/pages.h"
#include "vec/index/query.h"

enum { ENGRAM_MAX_ROWS = 2000000000 };

/* The blocks hold the signs, or a lead (vec/index/lead.h), or nothing. */
typedef struct {
    size_t n_bytes; /* of each of a row's planes */
    unsigned bits;
    bool has_places;
    bool signs_in_blocks;
    size_t n_lead_bytes;
} engram_shape;

typedef enum {
    ENGRAM_IDS,
    ENGRAM_SCALES,
    ENGRAM_OFFSETS,
    ENGRAM_LEAD_SCALES,
    ENGRAM_BLOCKS,
    ENGRAM_BODIES,
    ENGRAM_PLACES, /* of the originals; the one column that files do not hold */
    ENGRAM_N_COLUMNS
} engram_column;

/* Start from {.shape}. */
typedef struct {
    engram_shape shape;
    size_t n_rows;
    engram_pages columns[ENGRAM_N_COLUMNS];
} engram_table;

typedef struct {
    uint64_t id, place;
    float scale, offset;
    engram_code code;
} engram_coded;

/* The same rows, with other blocks. */
static inline engram_shape engram_shape_with(engram_shape shape, bool signs, size_t n_lead_bytes)
{
    return (engram_shape){shape.n_bytes, shape.bits, shape.has_places, signs, n_lead_bytes};
}

/* Whether rows that pass a lead are worth bounding by their signs before they are scored. */
static inline bool engram_signs_come_second(engram_shape shape)
{
    return shape.n_lead_bytes > 0 &&
           (shape.bits - 1) * shape.n_bytes >= (size_t)4 * ENGRAM_VEC_LINE;
}

/* The bytes that a column needs for n rows, with its padding and slack. */
size_t engram_column_size(engram_shape shape, engram_column column, size_t n_rows);

/* Returns false if out of memory. */
bool engram_table_reserve(engram_table *table, size_t n_rows);
void engram_table_free(engram_table *table);

/* Signs that lie in blocks are gathered into `room`, which has shape.n_bytes and slack. */
engram_coded engram_table_get(const engram_table *table, size_t row, uint8_t *room);
void engram_table_put(engram_table *table, size_t row, const engram_coded *from);

/* Clears what rows that were put but never counted left in the last block. */
void engram_table_trim(engram_table *table);

/* Whether a row, whose signs are not in blocks, is coded just as the one before it. */
bool engram_table_repeats(const engram_table *table, size_t row);

/* A row's bytes in the blocks. */
void engram_table_gather(const engram_table *table, size_t row, uint8_t *bytes);
void engram_table_scatter(engram_table *table, size_t row, const uint8_t *bytes);

engram_plane engram_table_plane(const engram_table *table);

/* Starts to fetch what engram_table_score() will read. */
void engram_table_prefetch(const engram_table *table, size_t row);
float engram_table_score(const engram_table *table, size_t row, const engram_query *query,
                         const engram_vec_kernels *kernels, uint8_t *room);

/* The same pair for a bound from the signs alone, which are not in blocks. */
void engram_table_prefetch_signs(const engram_table *table, size_t row);
float engram_table_bound(const engram_table *table, size_t row, const engram_query *query,
                         engram_allowance allowance, const engram_vec_kernels *kernels);

static inline uint64_t engram_table_id(const engram_table *table, size_t row)
{
    return ((const uint64_t *)table->columns[ENGRAM_IDS].data)[row];
}

static inline float *engram_table_floats(const engram_table *table, engram_column column)
{
    return table->columns[column].data;
}

#endif
