#include "fuzz.h"

#include "net/events.h"

#include <string.h>

static engram_status note(const char *name, const engram_buffer *data, void *seen,
                          engram_error *err)
{
    engram_buffer_printf(seen, "%s|", name);
    engram_buffer_put(seen, data->data, data->size);
    return engram_buffer_status(seen, err);
}

/* A stream gives the same events whole as a byte at a time. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    engram_buffer seen[2] = {0};
    engram_sse whole = {note, &seen[0], 256}, piecemeal = {note, &seen[1], 256};
    engram_status st = ENGRAM_OK;
    for (size_t i = 0; st == ENGRAM_OK && i < size; i++)
        st = engram_sse_feed(&piecemeal, (const char *)data + i, 1, NULL);
    REQUIRE(st == engram_sse_feed(&whole, (const char *)data, size, NULL));
    REQUIRE(seen[0].size == seen[1].size);
    REQUIRE(memcmp(engram_buffer_text(&seen[0]), engram_buffer_text(&seen[1]), seen[0].size) == 0);
    engram_sse_free(&whole);
    engram_sse_free(&piecemeal);
    engram_buffer_free(&seen[0]);
    engram_buffer_free(&seen[1]);
    return 0;
}
