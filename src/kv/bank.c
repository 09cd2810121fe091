#include "kv/bank.h"

#include "base/number.h"
#include "kv/kernels.h"
#include "vec/rotation.h"

static const engram_type types[] = {
    {0, "f32", 1, 4},    {1, "f16", 1, 2},    {30, "bf16", 1, 2},
    {8, "q8_0", 32, 34}, {7, "q5_1", 32, 24}, {6, "q5_0", 32, 22},
    {3, "q4_1", 32, 20}, {2, "q4_0", 32, 18}, {20, "iq4_nl", 32, 18},
};

const engram_type *engram_type_of(uint32_t id)
{
    for (size_t i = 0; i < ENGRAM_COUNT(types); i++)
        if (types[i].id == id) return &types[i];
    return NULL;
}

const engram_type *engram_type_named(const char *name)
{
    for (size_t i = 0; i < ENGRAM_COUNT(types); i++)
        if (strcmp(types[i].name, name) == 0) return &types[i];
    return NULL;
}

bool engram_row_format_is_sound(engram_row_format format)
{
    const engram_type *type = engram_type_of(format.type);
    return type && format.size % type->block_size == 0;
}

size_t engram_row_width(engram_row_format format)
{
    const engram_type *type = engram_type_of(format.type);
    return type ? format.size / type->block_size * type->block : 0;
}

bool engram_bank_shape_equal(const engram_bank_shape *a, const engram_bank_shape *b)
{
    if (a->n_sides != b->n_sides || a->n_layers != b->n_layers || a->depth != b->depth)
        return false;
    for (size_t side = 0; side < a->n_sides; side++)
        if (memcmp(a->rows[side], b->rows[side], a->n_layers * sizeof **a->rows) != 0) return false;
    return true;
}

size_t engram_bank_token_size(const engram_bank_shape *shape)
{
    size_t size = 0;
    for (size_t side = 0; side < shape->n_sides; side++)
        for (size_t layer = 0; layer < shape->n_layers; layer++)
            size += shape->rows[side][layer].size;
    return size;
}

/* A row, as `count` items of `size` bytes that lie `stride` apart. */
typedef struct {
    uint8_t *first;
    size_t count, size, stride;
} place;

static place place_of(const engram_bank *bank, engram_side side, size_t layer, size_t position)
{
    engram_row_format format = bank->shape.rows[side][layer];
    size_t token = position - bank->first_position;
    size_t cell = bank->cells ? bank->cells[token] : token;
    size_t count = side == ENGRAM_VALUES && bank->transposed ? engram_row_width(format) : 1;
    size_t size = count > 0 ? format.size / count : 0;
    return (place){bank->rows[side][layer] + cell * size, count, size, bank->n_tokens * size};
}

static place place_like(place model, const void *row)
{
    return (place){(uint8_t *)row, model.count, model.size, model.size};
}

static void move(place to, place from)
{
    if (to.count == 1) to = (place){to.first, from.count, from.size, from.size};
    if (from.count == 1) from = place_like(to, from.first);
    for (size_t i = 0; i < to.count; i++)
        memcpy(to.first + i * to.stride, from.first + i * from.stride, to.size);
}

void engram_bank_get(const engram_bank *bank, engram_side side, size_t layer, size_t position,
                     void *row)
{
    place from = place_of(bank, side, layer, position);
    move(place_like(from, row), from);
}

void engram_bank_put(const engram_bank *bank, engram_side side, size_t layer, size_t position,
                     const void *row)
{
    place to = place_of(bank, side, layer, position);
    move(to, place_like(to, row));
}

void engram_bank_zero(const engram_bank *bank)
{
    for (engram_side side = 0; side < bank->shape.n_sides; side++)
        for (size_t layer = 0; layer < bank->shape.n_layers; layer++)
            memset(bank->rows[side][layer], 0, bank->n_tokens * bank->shape.rows[side][layer].size);
}

static bool holds_halves(place p)
{
    return (uintptr_t)p.first % sizeof(engram_half) == 0 &&
           (p.count == 1 || p.size == sizeof(engram_half));
}

void engram_bank_copy_side(const engram_bank *to, const engram_bank *from, engram_side side,
                           size_t layer)
{
    size_t first = engram_max(to->first_position, from->first_position);
    size_t end = engram_min(engram_bank_end(to), engram_bank_end(from)), n = end - first;
    if (first >= end) return;
    place out = place_of(to, side, layer, first), in = place_of(from, side, layer, first);
    if (!from->cells && in.count == out.count) {
        for (size_t i = 0; i < in.count; i++)
            memcpy(out.first + i * out.stride, in.first + i * in.stride, n * in.size);
    } else if (!from->cells && in.count == 1 && holds_halves(in) && holds_halves(out)) {
        engram_kv_kernels_get()->transpose((const engram_half *)in.first, out.count, n, out.count,
                                           (engram_half *)out.first, to->n_tokens);
    } else {
        for (size_t at = first; at < first + n; at++)
            move(place_of(to, side, layer, at), place_of(from, side, layer, at));
    }
}

void engram_bank_copy(const engram_bank *to, const engram_bank *from, size_t layer)
{
    for (engram_side side = 0; side < to->shape.n_sides; side++)
        engram_bank_copy_side(to, from, side, layer);
}

void engram_mix(float *numbers, size_t n, size_t block)
{
    uint32_t in_place[ENGRAM_MAX_HEAD_DIM];
    float mixed[ENGRAM_MAX_HEAD_DIM];
    for (uint32_t i = 0; i < block; i++) in_place[i] = i;
    for (size_t first = 0; block > 0 && first + block <= n; first += block) {
        engram_rotate(in_place, block, numbers + first, mixed);
        memcpy(numbers + first, mixed, block * sizeof *mixed);
    }
}
