#include "kv/image_layout.h"

#include "base/number.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

/* An image is written once and read once, so its page faults would cost more than its bytes. */
static uint8_t *allocate(size_t size)
{
#ifdef MADV_HUGEPAGE
    if (size >= HUGE_PAGE) {
        size = engram_pad(size, HUGE_PAGE);
        uint8_t *bytes = aligned_alloc(HUGE_PAGE, size);
        if (bytes) madvise(bytes, size, MADV_HUGEPAGE);
        return bytes;
    }
#endif
    return malloc(size);
}

/* It runs twice: without bytes, to measure, and then with them. */
typedef struct {
    uint8_t *bytes;
    size_t size;
    bool has_rows;
} writer;

static void put(writer *w, size_t value)
{
    uint32_t word = (uint32_t)value;
    if (w->bytes) memcpy(w->bytes + w->size, &word, sizeof word);
    w->size += sizeof word;
}

static void put_tensors(writer *w, engram_bank *bank)
{
    for (engram_side side = 0; side < bank->shape.n_sides; side++) {
        for (size_t layer = 0; layer < bank->shape.n_layers; layer++) {
            engram_row_format format = bank->shape.rows[side][layer];
            size_t width = side == ENGRAM_VALUES && bank->transposed ? engram_row_width(format) : 0;
            put(w, format.type);
            put(w, width > 0 ? format.size / width : format.size);
            put(w, width);
            bank->rows[side][layer] = w->bytes ? w->bytes + w->size : NULL;
            if (w->has_rows) w->size += bank->n_tokens * format.size;
        }
    }
}

static void put_attention(writer *w, engram_bank *bank, const engram_dialect *dialect,
                          const int32_t *tokens)
{
    put(w, dialect->n_streams);
    put(w, bank->n_tokens);
    for (size_t position = bank->first_position; position < engram_bank_end(bank); position++) {
        size_t extra[] = {position, position, tokens ? (uint32_t)tokens[position] : UINT32_MAX};
        put(w, position);
        put(w, 1);
        for (size_t i = 0; i < ENGRAM_COUNT(extra) && i < dialect->cell_extra / sizeof(int32_t);
             i++)
            put(w, extra[i]);
        put(w, 0);
    }
    bank->transposed = dialect->transposed;
    put(w, bank->transposed);
    put(w, bank->shape.n_layers);
    put_tensors(w, bank);
    for (size_t i = 1; i < dialect->n_streams; i++) put(w, 0);
}

static void put_recurrent(writer *w, engram_bank *bank)
{
    size_t words[] = {1, bank->first_position, 0, 0, bank->shape.depth};
    for (size_t i = 0; i < ENGRAM_COUNT(words); i++) put(w, words[i]);
    put_tensors(w, bank);
}

static void put_image(writer *w, engram_image *image, const int32_t *tokens)
{
    put(w, ENGRAM_IMAGE_MAGIC);
    put(w, 0);
    for (engram_bank_kind kind = 0; kind < ENGRAM_RECURRENT; kind++)
        if (engram_image_has(image, kind))
            put_attention(w, &image->banks[kind], &image->dialect, tokens);
    if (engram_image_has(image, ENGRAM_RECURRENT))
        put_recurrent(w, &image->banks[ENGRAM_RECURRENT]);
}

static engram_status lay_out(engram_image *image, const int32_t *tokens, bool has_rows,
                             engram_error *err)
{
    writer measure = {.has_rows = has_rows};
    put_image(&measure, image, tokens);
    image->size = measure.size;
    image->bytes = allocate(image->size);
    if (!image->bytes) return engram_fail_nomem(err);
    put_image(&(writer){image->bytes, 0, has_rows}, image, tokens);
    return ENGRAM_OK;
}

engram_status engram_image_lay_out(engram_image *image, const int32_t *tokens, engram_error *err)
{
    return lay_out(image, tokens, true, err);
}

engram_status engram_image_outline(engram_image *image, const int32_t *tokens, engram_error *err)
{
    return lay_out(image, tokens, false, err);
}
