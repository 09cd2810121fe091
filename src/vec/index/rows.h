/* All of an index's rows, numbered through two tables. The base never changes, so it can be mapped
 * from a file and ordered to suit the search. New rows go to the tail, and removed ones are only
 * marked, until a merge makes a new base. */
#ifndef ENGRAM_VEC_INDEX_ROWS_H
#define ENGRAM_VEC_INDEX_ROWS_H

#include "vec/index/table.h"

#define ENGRAM_NO_ROW UINT32_MAX

typedef struct {
    engram_table base, tail;
    engram_pages dead; /* a bit for each row */
    size_t n_dead;

    /* Rows by id, in open addressing. A slot is believed only if its row has that id and lives, so
     * none need ever be taken back. */
    uint32_t *slots;
    size_t n_slots, n_used;
} engram_rows;

/* Takes over a base, which may be empty, even on failure: ENGRAM_ERR_INVALID for a repeated id. */
engram_status engram_rows_init(engram_rows *rows, engram_table base, engram_error *err);
void engram_rows_free(engram_rows *rows);

static inline size_t engram_rows_end(const engram_rows *rows)
{
    return rows->base.n_rows + rows->tail.n_rows;
}

static inline size_t engram_rows_live(const engram_rows *rows)
{
    return engram_rows_end(rows) - rows->n_dead;
}

/* Returns a row's table, and turns *row into its number there. */
static inline const engram_table *engram_rows_locate(const engram_rows *rows, size_t *row)
{
    if (*row < rows->base.n_rows) return &rows->base;
    *row -= rows->base.n_rows;
    return &rows->tail;
}

static inline engram_coded engram_rows_get(const engram_rows *rows, size_t row, uint8_t *room)
{
    const engram_table *table = engram_rows_locate(rows, &row);
    return engram_table_get(table, row, room);
}

static inline uint64_t engram_rows_id(const engram_rows *rows, size_t row)
{
    const engram_table *table = engram_rows_locate(rows, &row);
    return engram_table_id(table, row);
}

static inline float engram_rows_float(const engram_rows *rows, engram_column column, size_t row)
{
    const engram_table *table = engram_rows_locate(rows, &row);
    return engram_table_floats(table, column)[row];
}

/* The live row with this id, or ENGRAM_NO_ROW. */
uint32_t engram_rows_find(const engram_rows *rows, uint64_t id);

/* Copies rows whose signs are not in blocks behind the tail, and behind the n_staged already there.
 * They count once tail.n_rows is raised. Messages call the first of them `first_row`. */
engram_status engram_rows_stage(engram_rows *rows, size_t n_staged, const engram_table *from,
                                uint64_t first_row, engram_error *err);

/* Removes a live row, or brings a removed one back. */
void engram_rows_mark(engram_rows *rows, size_t row, bool dead);

/* Fills an empty table with the chosen rows, but not with leads. Returns false if out of memory. */
bool engram_rows_copy(const engram_rows *rows, const uint32_t *chosen, size_t n, engram_table *out);

/* Room for any row's signs, to be released with free(). */
uint8_t *engram_rows_room(const engram_rows *rows);

static inline bool engram_bit(const uint64_t *bits, size_t i)
{
    return bits[i / 64] >> i % 64 & 1;
}

static inline void engram_bit_flip(uint64_t *bits, size_t i)
{
    bits[i / 64] ^= (uint64_t)1 << i % 64;
}

static inline size_t engram_bits_size(size_t n)
{
    return (n / 64 + 1) * sizeof(uint64_t);
}

#endif
