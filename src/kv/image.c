#include "kv/image.h"

#include "base/number.h"

#include <stdlib.h>

size_t engram_image_end(const engram_image *image)
{
    size_t end = 0;
    for (engram_bank_kind kind = 0; kind < ENGRAM_N_BANKS; kind++)
        end = engram_max(end, engram_bank_end(&image->banks[kind]));
    return end;
}

const engram_type *engram_image_type(const engram_image *image, engram_side side)
{
    for (engram_bank_kind kind = 0; kind < ENGRAM_RECURRENT; kind++) {
        const engram_bank_shape *shape = &image->banks[kind].shape;
        if (shape->n_layers > 0 && side < shape->n_sides)
            return engram_type_of(shape->rows[side][0].type);
    }
    return NULL;
}

bool engram_image_is_akin(const engram_image *a, const engram_image *b)
{
    for (engram_bank_kind kind = 0; kind < ENGRAM_N_BANKS; kind++) {
        const engram_bank_shape *x = &a->banks[kind].shape, *y = &b->banks[kind].shape;
        if (x->n_sides != y->n_sides || x->n_layers != y->n_layers) return false;
        for (size_t side = 0; side < x->n_sides; side++)
            for (size_t i = 0; i < x->n_layers; i++)
                if (engram_row_width(x->rows[side][i]) != engram_row_width(y->rows[side][i]))
                    return false;
    }
    return true;
}

bool engram_image_is_like(const engram_image *a, const engram_image *b)
{
    for (engram_bank_kind kind = 0; kind < ENGRAM_N_BANKS; kind++)
        if (!engram_bank_shape_equal(&a->banks[kind].shape, &b->banks[kind].shape)) return false;
    return true;
}

void engram_image_free(engram_image *image)
{
    for (engram_bank_kind kind = 0; kind < ENGRAM_N_BANKS; kind++) free(image->banks[kind].cells);
    free(image->bytes);
    *image = (engram_image){0};
}
