#include "kv/state.h"

#include "kv/kernels.h"

#include <stdlib.h>

static void shape_of(const engram_geometry *geometry, engram_bank_shape *shape)
{
    *shape = (engram_bank_shape){.n_sides = 1, .n_layers = geometry->n_layers};
    for (size_t i = 0; i < geometry->n_layers; i++) {
        size_t widths[] = {engram_key_width(&geometry->layers[i]),
                           engram_value_width(&geometry->layers[i])};
        for (engram_side side = 0; side < ENGRAM_N_SIDES; side++)
            shape->rows[side][i] = (engram_row_format){
                ENGRAM_TYPE_F16, (uint32_t)(widths[side] * sizeof(engram_half))};
        if (widths[ENGRAM_VALUES] > 0) shape->n_sides = ENGRAM_N_SIDES;
    }
}

bool engram_state_could_be(const engram_geometry *geometry, const engram_image *image)
{
    engram_image plain = {0};
    shape_of(geometry, &plain.banks[ENGRAM_FULL].shape);
    return engram_image_is_like(image, &plain) && image->dialect.n_streams == 1 &&
           image->dialect.cell_extra == 0;
}

engram_status engram_state_adopt(engram_state *state, const engram_geometry *geometry,
                                 engram_image *image, engram_error *err)
{
    const engram_bank *bank = &image->banks[ENGRAM_FULL];
    *state = (engram_state){geometry,       image->bytes,    image->size, bank->first_position,
                            bank->n_tokens, bank->transposed};
    image->bytes = NULL;
    engram_status st = ENGRAM_OK;
    if (engram_state_could_be(geometry, image))
        state->cells = calloc(bank->n_tokens + 1, sizeof *state->cells);
    else
        st =
            engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "its KV cache has a layout unknown to Engram");
    if (st == ENGRAM_OK && !state->cells) st = engram_fail_nomem(err);

    for (uint32_t token = 0; st == ENGRAM_OK && token < bank->n_tokens; token++)
        state->cells[token] = bank->cells ? bank->cells[token] : token;
    for (size_t i = 0; st == ENGRAM_OK && i < geometry->n_layers; i++) {
        /* Where there are no values, any address will do for none of them. */
        state->keys[i] = (engram_half *)bank->rows[ENGRAM_KEYS][i];
        state->values[i] = (engram_half *)bank->rows[bank->shape.n_sides - 1][i];
    }
    engram_image_free(image);
    return st;
}

engram_status engram_state_create(engram_state *state, const engram_geometry *geometry,
                                  size_t n_tokens, bool transposed, engram_error *err)
{
    engram_image image = {.dialect = {.n_streams = 1, .transposed = transposed}};
    shape_of(geometry, &image.banks[ENGRAM_FULL].shape);
    image.banks[ENGRAM_FULL].n_tokens = n_tokens;
    *state = (engram_state){0};
    engram_status st = engram_image_lay_out(&image, NULL, err);
    return st == ENGRAM_OK ? engram_state_adopt(state, geometry, &image, err) : st;
}

void engram_state_free(engram_state *state)
{
    free(state->bytes);
    free(state->cells);
    *state = (engram_state){0};
}

void engram_state_as_bank(const engram_state *state, engram_bank *out)
{
    *out = (engram_bank){.first_position = state->first_position,
                         .n_tokens = state->n_tokens,
                         .transposed = state->transposed};
    shape_of(state->geometry, &out->shape);
    for (size_t token = 0; token < state->n_tokens; token++)
        if (state->cells[token] != token) out->cells = state->cells;
    for (size_t i = 0; i < out->shape.n_layers; i++) {
        out->rows[ENGRAM_KEYS][i] = (uint8_t *)state->keys[i];
        out->rows[ENGRAM_VALUES][i] = (uint8_t *)state->values[i];
    }
}

void engram_state_get_values(const engram_state *state, size_t layer, size_t token,
                             engram_half *out)
{
    size_t width = engram_value_width(&state->geometry->layers[layer]), cell = state->cells[token];
    const engram_half *values = state->values[layer];
    if (state->transposed)
        for (size_t i = 0; i < width; i++) out[i] = values[i * state->n_tokens + cell];
    else
        memcpy(out, values + cell * width, width * sizeof *out);
}

void engram_state_put_values(const engram_state *state, size_t layer, size_t first, size_t n,
                             const engram_half *rows)
{
    size_t width = engram_value_width(&state->geometry->layers[layer]);
    engram_half *values = state->values[layer];
    if (state->transposed)
        engram_kv_kernels_get()->transpose(rows, width, n, width, values + first, state->n_tokens);
    else
        memcpy(values + first * width, rows, n * width * sizeof *rows);
}
