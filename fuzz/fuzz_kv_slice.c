#include "sealed.h"

#include "kv/slice.h"

/* Whatever opens can be stored again. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const engram_digest key = {{1}};
    engram_buffer entry = reseal(data, size, &key), again = {0};
    engram_bank bank, copy;
    if (engram_slice_open(&key, entry.data, entry.size, &bank, NULL) == ENGRAM_OK) {
        REQUIRE(engram_slice_encode(&bank, bank.first_position, engram_bank_end(&bank), &key,
                                    &again, NULL) == ENGRAM_OK);
        REQUIRE(engram_slice_open(&key, again.data, again.size, &copy, NULL) == ENGRAM_OK);
        REQUIRE(engram_bank_shape_equal(&bank.shape, &copy.shape));
    }
    engram_buffer_free(&again);
    engram_buffer_free(&entry);
    return 0;
}
