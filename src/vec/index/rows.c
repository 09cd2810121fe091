#include "vec/index/rows.h"

#include "base/random.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The slot of the live row below `end` that has this id, or else an empty one. */
static uint32_t *slot_for(const engram_rows *rows, uint64_t id, size_t end)
{
    uint64_t state = id;
    for (size_t at = engram_random(&state);; at++) {
        uint32_t *slot = &rows->slots[at & (rows->n_slots - 1)];
        if (*slot == ENGRAM_NO_ROW) return slot;
        if (*slot < end && engram_rows_id(rows, *slot) == id && !engram_bit(rows->dead.data, *slot))
            return slot;
    }
}

uint32_t engram_rows_find(const engram_rows *rows, uint64_t id)
{
    return *slot_for(rows, id, engram_rows_end(rows));
}

/* Returns the earlier row that has this one's id, if there is one. */
static uint32_t enter(engram_rows *rows, size_t row)
{
    uint32_t *slot = slot_for(rows, engram_rows_id(rows, row), row), earlier = *slot;
    if (earlier == ENGRAM_NO_ROW) {
        *slot = (uint32_t)row;
        rows->n_used++;
    }
    return earlier;
}

/* Makes room for n_more rows after `end`. */
static bool reserve(engram_rows *rows, size_t end, size_t n_more)
{
    if (!engram_pages_reserve(&rows->dead, engram_bits_size(end + n_more))) return false;
    if (rows->slots && (rows->n_used + n_more) * 4 <= rows->n_slots * 3) return true;

    size_t n_slots = 16;
    while (n_slots < (end + n_more) * 2) n_slots *= 2;
    uint32_t *slots = malloc(n_slots * sizeof *slots);
    if (!slots) return false;
    free(rows->slots);
    rows->slots = memset(slots, 0xFF, n_slots * sizeof *slots);
    rows->n_slots = n_slots;
    rows->n_used = 0;
    for (size_t row = 0; row < end; row++)
        if (!engram_bit(rows->dead.data, row)) enter(rows, row);
    return true;
}

engram_status engram_rows_init(engram_rows *rows, engram_table base, engram_error *err)
{
    *rows = (engram_rows){.base = base, .tail.shape = engram_shape_with(base.shape, true, 0)};
    if (!reserve(rows, 0, base.n_rows)) return engram_fail_nomem(err);
    for (size_t row = 0; row < base.n_rows; row++)
        if (enter(rows, row) != ENGRAM_NO_ROW)
            return engram_fail(err, ENGRAM_ERR_INVALID, "two rows have id %" PRIu64,
                               engram_rows_id(rows, row));
    return ENGRAM_OK;
}

void engram_rows_free(engram_rows *rows)
{
    engram_table_free(&rows->base);
    engram_table_free(&rows->tail);
    engram_pages_free(&rows->dead);
    free(rows->slots);
    *rows = (engram_rows){0};
}

engram_status engram_rows_stage(engram_rows *rows, size_t n_staged, const engram_table *from,
                                uint64_t first_row, engram_error *err)
{
    size_t end = engram_rows_end(rows), start = rows->tail.n_rows + n_staged;
    if (!engram_table_reserve(&rows->tail, start + from->n_rows) ||
        !reserve(rows, end + n_staged, from->n_rows))
        return engram_fail_nomem(err);

    for (size_t i = 0; i < from->n_rows; i++) {
        engram_coded row = engram_table_get(from, i, NULL);
        engram_table_put(&rows->tail, start + i, &row);
        uint32_t earlier = enter(rows, end + n_staged + i);
        if (earlier != ENGRAM_NO_ROW)
            return engram_fail(err, ENGRAM_ERR_INVALID,
                               "row %" PRIu64 " has a duplicate id: %" PRIu64 " is already in use",
                               first_row + i, row.id);
    }
    return ENGRAM_OK;
}

void engram_rows_mark(engram_rows *rows, size_t row, bool dead)
{
    engram_bit_flip(rows->dead.data, row);
    rows->n_dead = dead ? rows->n_dead + 1 : rows->n_dead - 1;
}

uint8_t *engram_rows_room(const engram_rows *rows)
{
    return calloc(rows->base.shape.n_bytes + ENGRAM_VEC_LINE, 1);
}

bool engram_rows_copy(const engram_rows *rows, const uint32_t *chosen, size_t n, engram_table *out)
{
    uint8_t *room = engram_rows_room(rows);
    bool ok = room && engram_table_reserve(out, n);
    for (; ok && out->n_rows < n; out->n_rows++) {
        engram_coded row = engram_rows_get(rows, chosen[out->n_rows], room);
        engram_table_put(out, out->n_rows, &row);
    }
    free(room);
    return ok;
}
