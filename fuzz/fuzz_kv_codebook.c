#include "sealed.h"

#include "../tests/unit/synthetic.h"
#include "kv/codec_name.h"

static const engram_digest key;

/* Whatever opens can code a state, and decode it again. */
static void try_codebook(const engram_codebook *book)
{
    engram_state state, back;
    engram_buffer bytes = {0};
    engram_piece piece;
    char description[ENGRAM_MAX_CODEC_NAME];
    engram_codec_describe(book, description);
    REQUIRE(synthetic_state(&state, 3, false, 1) == ENGRAM_OK);
    REQUIRE(engram_piece_encode(&book->codec, &state, &key, &bytes, NULL) == ENGRAM_OK);
    REQUIRE(engram_piece_open(&book->codec, state.geometry, &key, bytes.data, bytes.size, &piece,
                              NULL) == ENGRAM_OK);
    REQUIRE(engram_piece_decode(&piece, state.geometry, &back, NULL) == ENGRAM_OK);
    engram_state_free(&state);
    engram_state_free(&back);
    engram_buffer_free(&bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    engram_buffer entry = reseal(data, size, &key);
    engram_codebook *book = NULL;
    engram_codec_parse(engram_buffer_text(&entry), &(engram_codec_wish){0}, NULL);
    if (engram_codebook_open(entry.data, entry.size, synthetic_geometry(), &key, &book, NULL) ==
        ENGRAM_OK)
        try_codebook(book);
    engram_codebook_free(book);
    engram_buffer_free(&entry);
    return 0;
}
