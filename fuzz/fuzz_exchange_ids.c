#include "fuzz.h"

#include "exchange/ids.h"

/* The input is tried both as .npy and as text. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    engram_buffer text = {0}, ids = {0};
    engram_error err;
    engram_ids_from_npy(data, size, &ids, &err);
    REQUIRE(engram_n_ids(&ids) <= size);

    engram_buffer_truncate(&ids, 0);
    engram_buffer_put(&text, data, size);
    engram_ids_from_text(engram_buffer_text(&text), &ids, &err);
    REQUIRE(engram_n_ids(&ids) <= (size + 1) / 2);
    engram_ids_check_distinct(&ids, &err);
    engram_buffer_free(&text);
    engram_buffer_free(&ids);
    return 0;
}
