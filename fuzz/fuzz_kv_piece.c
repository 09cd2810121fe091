#include "sealed.h"

#include "../tests/unit/synthetic_books.h"

static const engram_digest key = {{1, 2, 3}}; /* that of the golden codebooks, which pieces name */

/* Whatever opens can be spliced, and what is spliced can be stored again. */
static void try_codec(const engram_codec *codec, const engram_buffer *entry)
{
    engram_piece piece;
    if (engram_piece_open(codec, synthetic_geometry(), &key, entry->data, entry->size, &piece,
                          NULL))
        return;
    engram_state state;
    engram_buffer again = {0};
    if (engram_splice(&piece, 1, synthetic_geometry(), entry->size % 3 == 0, 1, &state, NULL) ==
        ENGRAM_OK) {
        REQUIRE(engram_piece_encode(&engram_codec_int8, &state, &key, &again, NULL) == ENGRAM_OK);
        REQUIRE(engram_piece_encode(codec, &state, &key, &again, NULL) == ENGRAM_OK);
        REQUIRE(codec->fitted || again.size == entry->size);
    }
    engram_buffer_free(&again);
    engram_state_free(&state);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    engram_buffer entry = reseal(data, size, &key);
    try_codec(&engram_codec_exact, &entry);
    for (engram_method method = ENGRAM_CODEC_F16; method <= ENGRAM_CODEC_COLD; method++) {
        static engram_codebook *books[ENGRAM_CODEC_COLD + 1];
        if (!books[method]) books[method] = synthetic_book(method, synthetic_geometry(), 0, &key);
        REQUIRE(books[method]);
        try_codec(&books[method]->codec, &entry);
    }
    engram_piece_peek(data, size, &(engram_digest){0});
    engram_buffer_free(&entry);
    return 0;
}
