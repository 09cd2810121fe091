#include "kv/slice.h"

#include "base/half.h"

static const engram_kind slice_kind = {{'E', 'K', 'V', 'P'}, 1, "stored KV"};

/* A piece in the exact codec is a slice of f16 with another header. */
static const engram_kind piece_kind = {{'E', 'K', 'V', 'X'}, 1, "stored KV"};

static void find_rows(engram_bank *bank, const uint8_t *rows)
{
    for (size_t layer = 0; layer < bank->shape.n_layers; layer++) {
        for (engram_side side = 0; side < bank->shape.n_sides; side++) {
            bank->rows[side][layer] = (uint8_t *)rows;
            rows += bank->n_tokens * bank->shape.rows[side][layer].size;
        }
    }
}

engram_status engram_slice_encode(const engram_bank *bank, size_t first, size_t end,
                                  const engram_digest *key, engram_buffer *out, engram_error *err)
{
    const engram_bank_shape *shape = &bank->shape;
    engram_bank slice = {*shape, first, end - first};
    size_t header[] = {first, slice.n_tokens, shape->n_layers, shape->n_sides, shape->depth};
    engram_seal_start(out, &slice_kind, key);
    for (size_t i = 0; i < ENGRAM_COUNT(header); i++)
        engram_buffer_put_u32(out, (uint32_t)header[i]);
    for (size_t layer = 0; layer < shape->n_layers; layer++) {
        for (engram_side side = 0; side < shape->n_sides; side++) {
            engram_buffer_put_u32(out, shape->rows[side][layer].type);
            engram_buffer_put_u32(out, shape->rows[side][layer].size);
        }
    }
    uint8_t *rows = engram_buffer_extend(out, slice.n_tokens * engram_bank_token_size(shape));
    if (!rows) return engram_fail_nomem(err);
    find_rows(&slice, rows);
    for (size_t layer = 0; layer < shape->n_layers; layer++) engram_bank_copy(&slice, bank, layer);
    return engram_seal_finish(out, err);
}

static void read_slice_shape(engram_reader *r, engram_bank_shape *shape)
{
    shape->n_sides = engram_read_below(r, ENGRAM_N_SIDES + 1);
    shape->depth = engram_read_u32(r);
    for (size_t layer = 0; layer < shape->n_layers; layer++) {
        for (engram_side side = 0; side < shape->n_sides; side++) {
            engram_row_format *format = &shape->rows[side][layer];
            format->type = engram_read_u32(r);
            format->size = engram_read_u32(r);
            r->failed |= !engram_row_format_is_sound(*format);
        }
    }
}

static void read_piece_shape(engram_reader *r, engram_bank_shape *shape)
{
    for (size_t layer = 0; layer < shape->n_layers; layer++) {
        size_t n_heads = engram_read_below(r, UINT16_MAX);
        for (engram_side side = 0; side < ENGRAM_N_SIDES; side++) {
            size_t width = n_heads * engram_read_below(r, ENGRAM_MAX_HEAD_DIM + 1);
            shape->rows[side][layer] =
                (engram_row_format){ENGRAM_TYPE_F16, (uint32_t)(width * sizeof(engram_half))};
            if (width > 0 && shape->n_sides <= side) shape->n_sides = side + 1;
        }
    }
}

engram_status engram_slice_open(const engram_digest *key, const void *bytes, size_t size,
                                engram_bank *out, engram_error *err)
{
    bool is_piece = size >= sizeof piece_kind.magic &&
                    memcmp(bytes, piece_kind.magic, sizeof piece_kind.magic) == 0;
    engram_reader r;
    engram_status st =
        engram_seal_open(bytes, size, is_piece ? &piece_kind : &slice_kind, key, &r, err);
    if (st != ENGRAM_OK) return st;

    engram_bank bank = {0};
    bank.first_position = engram_read_below(&r, INT32_MAX);
    bank.n_tokens = engram_read_below(&r, INT32_MAX);
    bank.shape.n_layers = engram_read_below(&r, ENGRAM_MAX_LAYERS + 1);
    (is_piece ? read_piece_shape : read_slice_shape)(&r, &bank.shape);
    const uint8_t *rows = engram_take(&r, bank.n_tokens, engram_bank_token_size(&bank.shape));
    if (!engram_reader_done(&r) || bank.n_tokens == 0 || bank.shape.n_sides == 0)
        return engram_fail_malformed(err, &slice_kind);
    find_rows(&bank, rows);
    *out = bank;
    return ENGRAM_OK;
}
