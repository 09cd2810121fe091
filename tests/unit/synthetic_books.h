/* Codebooks that need no fit, for tests and fuzzers. Golden files were made from these, so they
 * cannot change. */
#ifndef ENGRAM_TESTS_SYNTHETIC_BOOKS_H
#define ENGRAM_TESTS_SYNTHETIC_BOOKS_H

#include "synthetic.h"

#include "kv/codebook.h"

/* Turns each pair of a block's channels by the same angle. */
static inline void synthetic_basis(engram_codebook *book, const engram_head *head)
{
    for (size_t i = 0; i < head->dim; i++) {
        float *row = book->basis[head->channel + i];
        row[i % ENGRAM_BLOCK] = 0.8F;
        row[i % ENGRAM_BLOCK ^ 1] = i % 2 ? 0.6F : -0.6F;
    }
}

/* Every head has `bits`, or if that is 0, they take each number in turn. NULL on failure. */
static inline engram_codebook *synthetic_book(engram_method method, const engram_geometry *geometry,
                                              size_t bits, const engram_digest *key)
{
    engram_codebook *book = engram_codebook_new(method, geometry);
    if (!book) return NULL;
    uint64_t seed = 11;
    for (size_t i = 0; i < book->heads.n_channels; i++) {
        book->means[i] = synthetic_number(&seed) / 16;
        book->gains[i] = 1 + synthetic_number(&seed) / 16;
    }
    for (size_t h = 0; h < book->heads.n; h++) {
        if (book->bits) book->bits[h] = (uint8_t)(bits ? bits : ENGRAM_MAX_BITS - h % 7);
        if (book->basis) synthetic_basis(book, &book->heads.all[h]);
    }
    book->losses = (engram_losses){0.25F, 0.0625F, 0.125F};
    if (engram_codebook_seal(book, geometry, key, NULL) == ENGRAM_OK) return book;
    engram_codebook_free(book);
    return NULL;
}

#endif
