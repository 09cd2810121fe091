#include "exchange/slot.h"

#include "base/file.h"
#include "base/number.h"

typedef struct {
    int fd;
    const char *name;
    const uint8_t *unwritten; /* of the outline */
    engram_buffer rows;
} scroll;

static void span(engram_bank *bank, const engram_bank *slices, size_t n, bool blank)
{
    size_t first = slices->first_position, end = 0;
    for (size_t i = 0; i < n; i++) {
        first = engram_min(first, slices[i].first_position);
        end = engram_max(end, engram_bank_end(&slices[i]));
    }
    if (blank && first > 0) first--;
    *bank = (engram_bank){slices->shape, first, end - first};
}

static engram_status write_outline(scroll *s, const uint8_t *end, engram_error *err)
{
    const uint8_t *start = s->unwritten;
    s->unwritten = end;
    return engram_fd_write(s->fd, s->name, start, (size_t)(end - start), err);
}

static engram_status write_rows(scroll *s, engram_bank *bank, engram_side side, size_t layer,
                                const engram_slices *from, engram_bank_kind kind, engram_error *err)
{
    size_t size = bank->n_tokens * bank->shape.rows[side][layer].size;
    engram_status st = write_outline(s, bank->rows[side][layer], err);
    if (st != ENGRAM_OK) return st;
    engram_buffer_truncate(&s->rows, 0);
    uint8_t *rows = engram_buffer_extend(&s->rows, size);
    if (!rows) return engram_fail_nomem(err);

    if (kind == ENGRAM_WINDOW) memset(rows, 0, size);
    bank->rows[side][layer] = rows;
    for (size_t i = 0; i < from->n[kind]; i++)
        engram_bank_copy_side(bank, &from->slices[kind][i], side, layer);
    return engram_fd_write(s->fd, s->name, rows, size, err);
}

static engram_status write_image(scroll *s, engram_image *image, const engram_slices *from,
                                 engram_error *err)
{
    engram_status st = ENGRAM_OK;
    s->unwritten = image->bytes + ENGRAM_IMAGE_HEADER_SIZE;
    for (engram_bank_kind kind = 0; kind < ENGRAM_N_BANKS; kind++) {
        engram_bank *bank = &image->banks[kind];
        for (engram_side side = 0; side < bank->shape.n_sides; side++)
            for (size_t layer = 0; st == ENGRAM_OK && layer < bank->shape.n_layers; layer++)
                st = write_rows(s, bank, side, layer, from, kind, err);
    }
    return st == ENGRAM_OK ? write_outline(s, image->bytes + image->size, err) : st;
}

engram_status engram_slot_write(int fd, const char *name, const engram_slot_style *style,
                                const int32_t *tokens, const engram_slices *from, engram_error *err)
{
    engram_image image = {style->dialect};
    for (engram_bank_kind kind = 0; kind < ENGRAM_N_BANKS; kind++)
        if (from->n[kind] > 0)
            span(&image.banks[kind], from->slices[kind], from->n[kind],
                 kind == ENGRAM_WINDOW && style->blank);

    scroll s = {fd, name};
    engram_buffer header = {0};
    engram_slot_put_header(&header, style->version, tokens, engram_image_end(&image));
    engram_status st = engram_buffer_status(&header, err);
    if (st == ENGRAM_OK) st = engram_image_outline(&image, tokens, err);
    if (st == ENGRAM_OK) st = engram_fd_write(fd, name, header.data, header.size, err);
    if (st == ENGRAM_OK) st = write_image(&s, &image, from, err);
    engram_buffer_free(&s.rows);
    engram_buffer_free(&header);
    engram_image_free(&image);
    return st;
}
