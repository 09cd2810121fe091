#include "fuzz.h"

#include "base/buffer.h"
#include "base/duration.h"

/* A length of time is subtracted from the present, so it must not be negative. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    engram_buffer text = {0};
    int64_t us = -1;
    engram_buffer_put(&text, data, size);
    if (engram_duration_parse(engram_buffer_text(&text), &us, NULL) == ENGRAM_OK) REQUIRE(us >= 0);
    engram_buffer_free(&text);
    return 0;
}
