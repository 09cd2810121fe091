#include "kv/state.h"

#include "base/number.h"
#include "kv/kernels.h"

#include <stdlib.h>
#include <sys/mman.h>

/* u32 magic, i32 sequence, u32 streams, u32 cells
 * per cell:   i32 position, u32 sequences, i32 sequence
 * u32 transposed, u32 layers
 * per layer:  u32 type, u64 bytes per row, keys
 * per layer:  the same for values; if transposed, u32 type, u32 bytes per number, u32 rows, values
 */
#define MAGIC 0xAF143CD8U
enum { TYPE_F16 = 1, FIXED_SIZE = 24, CELL_SIZE = 12, TENSOR_HEADER_SIZE = 12 };

enum { HUGE_PAGE = 2 << 20 };

typedef struct {
    uint32_t words[TENSOR_HEADER_SIZE / sizeof(uint32_t)];
} tensor_header;

static tensor_header header_for(size_t width, bool transposed)
{
    if (transposed) return (tensor_header){{TYPE_F16, sizeof(engram_half), (uint32_t)width}};
    return (tensor_header){{TYPE_F16, (uint32_t)(width * sizeof(engram_half)), 0}};
}

/* Cells come in the order of the cache, which need not be the order of their positions. */
static bool order_cells(engram_state *state, const uint8_t *list)
{
    size_t n = state->n_tokens;
    state->first_position = INT32_MAX;
    for (size_t cell = 0; cell < n; cell++) {
        engram_reader r = {list + cell * CELL_SIZE, CELL_SIZE, false};
        state->first_position = engram_min(state->first_position, engram_read_u32(&r));
        state->cells[cell] = UINT32_MAX;
    }
    for (size_t cell = 0; cell < n; cell++) {
        engram_reader r = {list + cell * CELL_SIZE, CELL_SIZE, false};
        size_t token = engram_read_u32(&r) - state->first_position;
        if (engram_read_u32(&r) != 1 || token >= n || state->cells[token] != UINT32_MAX)
            return false;
        state->cells[token] = (uint32_t)cell;
    }
    return true;
}

static engram_half *take_tensor(engram_reader *r, size_t n_tokens, size_t width, bool transposed)
{
    tensor_header header = header_for(width, transposed);
    for (size_t i = 0; i < ENGRAM_COUNT(header.words); i++) engram_expect_u32(r, header.words[i]);
    return (engram_half *)engram_take(r, n_tokens, width * sizeof(engram_half));
}

engram_status engram_state_parse(engram_state *state, const engram_geometry *geometry,
                                 uint8_t *bytes, size_t size, engram_error *err)
{
    *state = (engram_state){.geometry = geometry, .size = size};
    state->bytes = bytes;
    engram_reader r = {bytes, size, false};
    engram_expect_u32(&r, MAGIC);
    engram_read_u32(&r);
    engram_expect_u32(&r, 1);
    size_t n = state->n_tokens = engram_read_u32(&r);
    const uint8_t *cells = engram_take(&r, n, CELL_SIZE);
    state->transposed = engram_read_u32(&r) != 0;
    engram_expect_u32(&r, geometry->n_layers);
    for (size_t i = 0; i < geometry->n_layers; i++)
        state->keys[i] = take_tensor(&r, n, engram_key_width(&geometry->layers[i]), false);
    for (size_t i = 0; i < geometry->n_layers; i++)
        state->values[i] =
            take_tensor(&r, n, engram_value_width(&geometry->layers[i]), state->transposed);

    if (engram_reader_done(&r) && n > 0) {
        state->cells = calloc(n, sizeof *state->cells);
        if (!state->cells) return engram_fail_nomem(err);
        if (order_cells(state, cells)) return ENGRAM_OK;
    }
    return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "its KV cache has a layout unknown to Engram");
}

/* A state is written once and read once, so its page faults would cost more than its bytes. */
static uint8_t *allocate(size_t size)
{
#ifdef MADV_HUGEPAGE
    if (size >= HUGE_PAGE) {
        size = engram_groups(size, HUGE_PAGE) * HUGE_PAGE;
        uint8_t *bytes = aligned_alloc(HUGE_PAGE, size);
        if (bytes) madvise(bytes, size, MADV_HUGEPAGE);
        return bytes;
    }
#endif
    return malloc(size);
}

static uint8_t *put(uint8_t *out, const void *bytes, size_t n)
{
    return (uint8_t *)memcpy(out, bytes, n) + n;
}

static uint8_t *put_tensor(uint8_t *out, size_t n_tokens, size_t width, bool transposed)
{
    tensor_header header = header_for(width, transposed);
    return put(out, header.words, sizeof header.words) + n_tokens * width * sizeof(engram_half);
}

engram_status engram_state_create(engram_state *state, const engram_geometry *geometry,
                                  size_t n_tokens, bool transposed, engram_error *err)
{
    *state = (engram_state){0};
    size_t size = FIXED_SIZE + n_tokens * CELL_SIZE;
    for (size_t i = 0; i < geometry->n_layers; i++) {
        const engram_layer *layer = &geometry->layers[i];
        size +=
            2 * (size_t)TENSOR_HEADER_SIZE +
            n_tokens * (engram_key_width(layer) + engram_value_width(layer)) * sizeof(engram_half);
    }
    uint8_t *bytes = allocate(size);
    if (!bytes) return engram_fail_nomem(err);

    uint32_t head[] = {MAGIC, 0, 1, (uint32_t)n_tokens};
    uint32_t body[] = {transposed, (uint32_t)geometry->n_layers};
    uint8_t *out = put(bytes, head, sizeof head);
    for (uint32_t position = 0; position < n_tokens; position++)
        out = put(out, (uint32_t[]){position, 1, 0}, CELL_SIZE);
    out = put(out, body, sizeof body);
    for (size_t i = 0; i < geometry->n_layers; i++)
        out = put_tensor(out, n_tokens, engram_key_width(&geometry->layers[i]), false);
    for (size_t i = 0; i < geometry->n_layers; i++)
        out = put_tensor(out, n_tokens, engram_value_width(&geometry->layers[i]), transposed);

    /* Parsing finds the tensors, and proves the layout before llama.cpp has to trust it. */
    return engram_state_parse(state, geometry, bytes, size, err);
}

void engram_state_free(engram_state *state)
{
    free(state->bytes);
    free(state->cells);
    *state = (engram_state){0};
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
