#include "fuzz.h"

#include "../tests/unit/synthetic_image.h"
#include "kv/slice.h"

/* Whatever is taken for a slot can be stored. */
static void try_file(const uint8_t *bytes, size_t size)
{
    engram_slot slot;
    engram_buffer stored = {0};
    if (engram_slot_parse(bytes, size, &slot, NULL) == ENGRAM_OK) {
        REQUIRE(slot.n_tokens > 0 && slot.tokens[slot.n_tokens - 1] >= 0);
        for (const engram_bank *b = slot.image.banks; b < slot.image.banks + ENGRAM_N_BANKS; b++)
            REQUIRE(b->n_tokens == 0 ||
                    engram_slice_encode(b, b->first_position, slot.n_tokens, &(engram_digest){0},
                                        &stored, NULL) == ENGRAM_OK);
    }
    engram_buffer_free(&stored);
    engram_image_free(&slot.image);
}

/* The input is a file; and also a form of sound file, and a list of edits to it: two bytes of
 * offset, and one to put there. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    engram_image image;
    engram_buffer file = {0};
    try_file(data, size);
    if (size == 0) return 0;
    REQUIRE(synthetic_slot(data[0] % SYNTHETIC_N_FORMS, &image, &file));
    for (size_t i = 1; i + 3 <= size; i += 3)
        ((uint8_t *)file.data)[(data[i] + 256U * data[i + 1]) % file.size] = data[i + 2];
    try_file(file.data, file.size);
    engram_image_free(&image);
    engram_buffer_free(&file);
    return 0;
}
