#include "fuzz.h"

#include "../tests/unit/synthetic.h"
#include "kv/piece.h"

/* The input is a list of edits to a sound state: two bytes of offset, and one to put there. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    engram_state sound, parsed;
    REQUIRE(synthetic_state(&sound, 3, size % 2, 1) == ENGRAM_OK);
    for (size_t i = 0; i + 3 <= size; i += 3)
        sound.bytes[(data[i] + 256U * data[i + 1]) % sound.size] = data[i + 2];
    size_t cut = size % 3 == 2 ? data[size - 1] : 0;
    free(sound.cells);

    engram_buffer stored = {0};
    if (synthetic_parse(&parsed, sound.geometry, sound.bytes, sound.size - cut, NULL) ==
        ENGRAM_OK) {
        REQUIRE(cut == 0 && parsed.n_tokens == 3);
        REQUIRE(engram_piece_encode(&engram_codec_int8, &parsed, &(engram_digest){0}, &stored,
                                    NULL) == ENGRAM_OK);
    }
    engram_buffer_free(&stored);
    engram_state_free(&parsed);
    return 0;
}
