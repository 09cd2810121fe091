#include "kv/image_layout.h"

#include "base/number.h"

#include <stdlib.h>

/* One try at reading an image, on a guess at what its bytes do not say. */
typedef struct {
    engram_reader r;
    size_t n_attending, n_sides, cell_extra;
    const uint8_t *cells[ENGRAM_N_BANKS];
    bool odd; /* it failed on a value, and not for want of bytes */
} attempt;

static void require(attempt *a, bool condition)
{
    if (!a->r.failed && !condition) a->odd = a->r.failed = true;
}

static void read_tensor(attempt *a, engram_bank *bank, engram_side side, size_t layer)
{
    engram_row_format *format = &bank->shape.rows[side][layer];
    format->type = engram_read_u32(&a->r);
    uint64_t size = engram_read_u32(&a->r), high = engram_read_u32(&a->r);
    if (side == ENGRAM_VALUES && bank->transposed) {
        const engram_type *type = engram_type_of(format->type);
        require(a, type && type->block == 1 && type->block_size == size);
        size *= high;
    } else {
        size |= high << 32;
    }
    format->size = (uint32_t)size;
    require(a, size <= UINT32_MAX && engram_row_format_is_sound(*format));
    bank->rows[side][layer] = (uint8_t *)engram_take(&a->r, bank->n_tokens, size);
}

static void read_stream(attempt *a, engram_bank *bank)
{
    bank->first_position = INT32_MAX;
    for (size_t cell = 0; cell < bank->n_tokens && !a->r.failed; cell++) {
        size_t position = engram_read_u32(&a->r), n_sequences = engram_read_u32(&a->r);
        require(a, position < INT32_MAX && n_sequences == 1);
        engram_take(&a->r, 1, a->cell_extra + sizeof(int32_t));
        bank->first_position = engram_min(bank->first_position, position);
    }
    size_t transposed = engram_read_u32(&a->r), n_layers = engram_read_u32(&a->r);
    require(a, transposed <= 1 && n_layers <= ENGRAM_MAX_LAYERS);
    bank->transposed = transposed;
    bank->shape.n_sides = a->n_sides;
    bank->shape.n_layers = a->r.failed ? 0 : n_layers;
    for (engram_side side = 0; side < a->n_sides; side++)
        for (size_t layer = 0; layer < bank->shape.n_layers; layer++)
            read_tensor(a, bank, side, layer);
}

static void read_attention(attempt *a, engram_image *image, engram_bank_kind kind)
{
    engram_bank *bank = &image->banks[kind];
    size_t n_streams = engram_read_u32(&a->r);
    require(a, n_streams <= ENGRAM_MAX_STREAMS);
    for (size_t i = 0; i < n_streams && !a->r.failed; i++) {
        size_t n_cells = engram_read_u32(&a->r);
        if (n_cells == 0) continue;
        require(a, bank->n_tokens == 0);
        bank->n_tokens = n_cells;
        a->cells[kind] = a->r.next;
        read_stream(a, bank);
    }
    require(a, bank->n_tokens > 0);
    image->dialect = (engram_dialect){n_streams, a->cell_extra, bank->transposed};
}

/* Its states are not counted, and end with the image. */
static void read_recurrent(attempt *a, engram_bank *bank)
{
    bank->n_tokens = engram_read_u32(&a->r);
    bank->first_position = engram_read_u32(&a->r);
    size_t n_sequences = engram_read_u32(&a->r);
    require(a, bank->n_tokens == 1 && bank->first_position < INT32_MAX && n_sequences <= 1);
    engram_take(&a->r, n_sequences, sizeof(int32_t));
    size_t transposed = engram_read_u32(&a->r);
    bank->shape.depth = engram_read_u32(&a->r);
    require(a, !transposed && bank->shape.depth > 0 && bank->shape.depth <= ENGRAM_MAX_LAYERS);
    if (a->r.failed) return;

    size_t n_states = 0;
    for (attempt ahead = *a; ahead.r.left > 0 && !ahead.r.failed; n_states++)
        read_tensor(&ahead, bank, ENGRAM_KEYS, 0);
    bank->shape.n_sides = ENGRAM_N_SIDES;
    bank->shape.n_layers = engram_min(engram_max(engram_groups(n_states, 2), 1), bank->shape.depth);
    for (engram_side side = 0; side < ENGRAM_N_SIDES; side++)
        for (size_t layer = 0; layer < bank->shape.n_layers; layer++)
            read_tensor(a, bank, side, layer);
}

static void read_image(attempt *a, engram_image *image)
{
    *image = (engram_image){.dialect.n_streams = 1};
    for (engram_bank_kind kind = 0; kind < a->n_attending; kind++) read_attention(a, image, kind);
    if (a->r.left > 0 || a->n_attending == 0) read_recurrent(a, &image->banks[ENGRAM_RECURRENT]);
    require(a, a->r.left == 0);
}

/* Cells come in the order of the cache, which need not be the order of their positions. Returns
 * the first that is out of place, or NULL. */
static const uint8_t *order_cells(engram_bank *bank, const uint8_t *list, size_t cell_size)
{
    bool in_order = true;
    memset(bank->cells, 0xFF, bank->n_tokens * sizeof *bank->cells);
    for (uint32_t cell = 0; cell < bank->n_tokens; cell++, list += cell_size) {
        size_t token =
            engram_read_u32(&(engram_reader){list, cell_size, false}) - bank->first_position;
        if (token >= bank->n_tokens || bank->cells[token] != UINT32_MAX) return list;
        bank->cells[token] = cell;
        in_order &= token == cell;
    }
    if (in_order) {
        free(bank->cells);
        bank->cells = NULL;
    }
    return NULL;
}

static engram_status check_positions(engram_image *image, const attempt *a, const uint8_t *bytes,
                                     engram_error *err)
{
    for (engram_bank_kind kind = 0; kind < ENGRAM_N_BANKS; kind++) {
        engram_bank *bank = &image->banks[kind];
        if (!a->cells[kind]) continue;
        bank->cells = calloc(bank->n_tokens + 1, sizeof *bank->cells);
        if (!bank->cells) return engram_fail_nomem(err);
        const uint8_t *stray = order_cells(bank, a->cells[kind], ENGRAM_CELL_SIZE + a->cell_extra);
        if (stray)
            return engram_fail(err, ENGRAM_ERR_CORRUPT,
                               "at byte %zu: its positions are not consecutive",
                               (size_t)(stray - bytes));
    }
    return ENGRAM_OK;
}

engram_status engram_image_parse(engram_image *image, const uint8_t *bytes, size_t size,
                                 size_t offset, engram_error *err)
{
    static const struct {
        size_t n_attending, n_sides;
    } caches[] = {{1, 2}, {2, 2}, {1, 1}, {2, 1}, {0, 0}};
    static const size_t extras[] = {0, 12, 8};

    attempt best = {.r.left = SIZE_MAX};
    for (size_t i = 0; i < ENGRAM_COUNT(extras); i++) {
        for (size_t j = 0; j < ENGRAM_COUNT(caches); j++) {
            attempt a = {{bytes + offset, size - offset},
                         caches[j].n_attending,
                         caches[j].n_sides,
                         extras[i]};
            read_image(&a, image);
            if (!a.r.failed) return check_positions(image, &a, bytes, err);
            if (a.r.left < best.r.left) best = a;
        }
    }
    *image = (engram_image){0};
    if (!best.odd)
        return engram_fail(err, ENGRAM_ERR_CORRUPT, "at byte %zu: cut short, in its KV", size);
    return engram_fail(err, ENGRAM_ERR_CORRUPT,
                       "at byte %zu: its KV is damaged, or laid out in a way unknown to Engram",
                       size - best.r.left);
}

engram_status engram_image_adopt(engram_image *image, uint8_t *bytes, size_t size,
                                 engram_error *err)
{
    engram_reader r = {bytes, size, false};
    engram_expect_u32(&r, ENGRAM_IMAGE_MAGIC);
    engram_read_u32(&r);
    *image = (engram_image){0};
    engram_status st =
        r.failed ? ENGRAM_ERR_CORRUPT : engram_image_parse(image, bytes, size, size - r.left, err);
    image->bytes = bytes;
    image->size = size;
    if (st != ENGRAM_ERR_CORRUPT) return st;
    return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                       "this model's KV cache has a layout unknown to Engram");
}
