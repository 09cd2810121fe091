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
