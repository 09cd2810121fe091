#include "vec/index/table.h"

#include "base/number.h"

#include <string.h>

static size_t block_bytes(engram_shape shape)
{
    return shape.signs_in_blocks ? shape.n_bytes : shape.n_lead_bytes;
}

static size_t body_bytes(engram_shape shape)
{
    return (shape.bits - shape.signs_in_blocks) * shape.n_bytes;
}

size_t engram_column_size(engram_shape shape, engram_column column, size_t n_rows)
{
    size_t in_blocks = engram_pad(n_rows, ENGRAM_VEC_BLOCK);
    const size_t sizes[ENGRAM_N_COLUMNS] = {
        [ENGRAM_IDS] = n_rows * sizeof(uint64_t),
        [ENGRAM_SCALES] = in_blocks * sizeof(float),
        [ENGRAM_OFFSETS] = in_blocks * sizeof(float),
        [ENGRAM_LEAD_SCALES] = shape.n_lead_bytes > 0 ? in_blocks * sizeof(float) : 0,
        [ENGRAM_BLOCKS] = in_blocks * block_bytes(shape),
        [ENGRAM_BODIES] = n_rows * body_bytes(shape) + ENGRAM_VEC_LINE,
        [ENGRAM_PLACES] = shape.has_places ? n_rows * sizeof(uint64_t) : 0,
    };
    return sizes[column];
}

bool engram_table_reserve(engram_table *table, size_t n_rows)
{
    for (engram_column i = 0; i < ENGRAM_N_COLUMNS; i++)
        if (!engram_pages_reserve(&table->columns[i], engram_column_size(table->shape, i, n_rows)))
            return false;
    return true;
}

void engram_table_free(engram_table *table)
{
    for (engram_column i = 0; i < ENGRAM_N_COLUMNS; i++) engram_pages_free(&table->columns[i]);
    table->n_rows = 0;
}

static uint8_t *body_of(const engram_table *table, size_t row)
{
    return (uint8_t *)table->columns[ENGRAM_BODIES].data + row * body_bytes(table->shape);
}

static uint8_t *lane_of(const engram_table *table, size_t row)
{
    return (uint8_t *)table->columns[ENGRAM_BLOCKS].data + engram_plane_lane(row) +
           (row - row % ENGRAM_VEC_BLOCK) * block_bytes(table->shape);
}

void engram_table_gather(const engram_table *table, size_t row, uint8_t *bytes)
{
    const uint8_t *lane = lane_of(table, row);
    for (size_t i = 0, n = block_bytes(table->shape); i < n; i++)
        bytes[i] = lane[i * ENGRAM_VEC_BLOCK];
}

void engram_table_scatter(engram_table *table, size_t row, const uint8_t *bytes)
{
    uint8_t *lane = lane_of(table, row);
    for (size_t i = 0, n = block_bytes(table->shape); i < n; i++)
        lane[i * ENGRAM_VEC_BLOCK] = bytes[i];
}

static engram_code code_of(const engram_table *table, size_t row, uint8_t *room)
{
    const uint8_t *body = body_of(table, row);
    if (!table->shape.signs_in_blocks) return (engram_code){body, body + table->shape.n_bytes};
    engram_table_gather(table, row, room);
    return (engram_code){room, body};
}

engram_coded engram_table_get(const engram_table *table, size_t row, uint8_t *room)
{
    const uint64_t *places = table->columns[ENGRAM_PLACES].data;
    return (engram_coded){
        .id = engram_table_id(table, row),
        .place = table->shape.has_places ? places[row] : 0,
        .scale = engram_table_floats(table, ENGRAM_SCALES)[row],
        .offset = engram_table_floats(table, ENGRAM_OFFSETS)[row],
        .code = code_of(table, row, room),
    };
}

void engram_table_put(engram_table *table, size_t row, const engram_coded *from)
{
    engram_shape shape = table->shape;
    ((uint64_t *)table->columns[ENGRAM_IDS].data)[row] = from->id;
    if (shape.has_places) ((uint64_t *)table->columns[ENGRAM_PLACES].data)[row] = from->place;
    engram_table_floats(table, ENGRAM_SCALES)[row] = from->scale;
    engram_table_floats(table, ENGRAM_OFFSETS)[row] = from->offset;

    uint8_t *body = body_of(table, row);
    if (shape.signs_in_blocks)
        engram_table_scatter(table, row, from->code.signs);
    else
        body = (uint8_t *)memcpy(body, from->code.signs, shape.n_bytes) + shape.n_bytes;
    memcpy(body, from->code.sizes, (shape.bits - 1) * shape.n_bytes);
}

void engram_table_trim(engram_table *table)
{
    for (size_t row = table->n_rows; row % ENGRAM_VEC_BLOCK != 0; row++) {
        engram_table_floats(table, ENGRAM_SCALES)[row] = 0;
        engram_table_floats(table, ENGRAM_OFFSETS)[row] = 0;
        for (size_t i = 0; i < block_bytes(table->shape); i++)
            lane_of(table, row)[i * ENGRAM_VEC_BLOCK] = 0;
    }
}

bool engram_table_repeats(const engram_table *table, size_t row)
{
    const float *scales = engram_table_floats(table, ENGRAM_SCALES);
    const float *offsets = engram_table_floats(table, ENGRAM_OFFSETS);
    return row > 0 && scales[row] == scales[row - 1] && offsets[row] == offsets[row - 1] &&
           memcmp(body_of(table, row), body_of(table, row - 1), body_bytes(table->shape)) == 0;
}

engram_plane engram_table_plane(const engram_table *table)
{
    bool signs = table->shape.signs_in_blocks;
    return (engram_plane){
        .blocks = table->columns[ENGRAM_BLOCKS].data,
        .n_bytes = block_bytes(table->shape),
        .sign_scales = engram_table_floats(table, signs ? ENGRAM_SCALES : ENGRAM_LEAD_SCALES),
        .scales = engram_table_floats(table, ENGRAM_SCALES),
        .offsets = engram_table_floats(table, ENGRAM_OFFSETS),
    };
}

static void prefetch(const uint8_t *bytes, size_t n)
{
    for (size_t at = 0; at < n; at += ENGRAM_VEC_LINE) __builtin_prefetch(bytes + at);
    __builtin_prefetch(bytes + n - (n > 0));
}

void engram_table_prefetch(const engram_table *table, size_t row)
{
    __builtin_prefetch(engram_table_floats(table, ENGRAM_SCALES) + row);
    __builtin_prefetch(engram_table_floats(table, ENGRAM_OFFSETS) + row);
    prefetch(body_of(table, row), body_bytes(table->shape));
    if (table->shape.signs_in_blocks)
        prefetch(lane_of(table, row - row % ENGRAM_VEC_BLOCK),
                 table->shape.n_bytes * ENGRAM_VEC_BLOCK);
}

float engram_table_score(const engram_table *table, size_t row, const engram_query *query,
                         const engram_vec_kernels *kernels, uint8_t *room)
{
    int32_t dot = kernels->dot(code_of(table, row, room), table->shape.bits, &query->weights);
    return query->scale * (float)dot * engram_table_floats(table, ENGRAM_SCALES)[row] +
           query->lean * engram_table_floats(table, ENGRAM_OFFSETS)[row];
}

void engram_table_prefetch_signs(const engram_table *table, size_t row)
{
    prefetch(body_of(table, row), table->shape.n_bytes);
}

float engram_table_bound(const engram_table *table, size_t row, const engram_query *query,
                         engram_allowance allowance, const engram_vec_kernels *kernels)
{
    int32_t dot = kernels->dot((engram_code){body_of(table, row)}, 1, &query->weights);
    return (allowance.step * (float)dot + allowance.margin) *
               engram_table_floats(table, ENGRAM_SCALES)[row] +
           query->lean * engram_table_floats(table, ENGRAM_OFFSETS)[row];
}
