/* Small images of every layout, for tests and fuzzers that need no model. Golden files were made
 * from the last form, so it cannot change. */
#ifndef ENGRAM_TESTS_SYNTHETIC_IMAGE_H
#define ENGRAM_TESTS_SYNTHETIC_IMAGE_H

#include "base/random.h"
#include "exchange/slot.h"

enum { SYNTHETIC_TOKENS = 5, SYNTHETIC_ROW = 68, SYNTHETIC_N_FORMS = 5 * 3 * 3 * 2 * 2 };

/* Takes the next choice of n from a form's number. */
static inline size_t synthetic_choice(unsigned *form, unsigned n)
{
    size_t choice = *form % n;
    *form /= n;
    return choice;
}

static inline bool synthetic_image(unsigned form, engram_image *image)
{
    static const unsigned kinds[] = {1, 1 | 2, 1 | 4, 4, 1 | 2 | 4}; /* a bit for each bank */
    static const size_t extras[] = {0, 8, 12};
    static const engram_row_format rows[][2] = {
        {{1, 12}, {1, 20}}, {{1, 12}, {30, 20}}, {{8, 68}, {2, 18}}};
    uint64_t seed = form;
    unsigned has = kinds[synthetic_choice(&form, 5)];
    size_t type = synthetic_choice(&form, 3), extra = extras[synthetic_choice(&form, 3)];
    size_t n_streams = 1 + 2 * synthetic_choice(&form, 2), n_sides = form == 0 || type == 2 ? 2 : 1;
    *image = (engram_image){{n_streams, extra, type == 1}};

    /* A window that starts at position 1 begins with the same words as a recurrent state. */
    static const size_t firsts[] = {0, 1, SYNTHETIC_TOKENS - 1};
    for (engram_bank_kind kind = 0; kind < ENGRAM_N_BANKS; kind++) {
        if (!(has >> kind & 1)) continue;
        bool recurrent = kind == ENGRAM_RECURRENT;
        engram_bank *bank = &image->banks[kind];
        *bank = (engram_bank){{recurrent ? 2 : n_sides, 2, recurrent ? 6 : 0},
                              firsts[kind],
                              SYNTHETIC_TOKENS - firsts[kind]};
        for (size_t i = 0; i < 2 * bank->shape.n_sides; i++)
            bank->shape.rows[i / 2][i % 2] =
                recurrent ? (engram_row_format){0, 24} : rows[type][i % 2];
    }
    if (engram_image_lay_out(image, NULL, NULL) != ENGRAM_OK) return false;
    for (engram_bank *bank = image->banks; bank < image->banks + ENGRAM_N_BANKS; bank++)
        for (size_t i = 0; i < 2 * bank->shape.n_sides; i++)
            for (size_t j = 0; j < bank->n_tokens * bank->shape.rows[i / 2][i % 2].size; j++)
                bank->rows[i / 2][i % 2][j] = (uint8_t)engram_random(&seed);
    return true;
}

/* The same, and its slot file. */
static inline bool synthetic_slot(unsigned form, engram_image *image, engram_buffer *file)
{
    static const int32_t tokens[SYNTHETIC_TOKENS] = {1, 20, 300, 4000, 5};
    if (!synthetic_image(form, image)) return false;
    engram_slot_put_header(file, ENGRAM_NEWEST_SLOT, tokens, SYNTHETIC_TOKENS);
    engram_buffer_put(file, image->bytes + ENGRAM_IMAGE_HEADER_SIZE,
                      image->size - ENGRAM_IMAGE_HEADER_SIZE);
    return !file->failed;
}

#endif
