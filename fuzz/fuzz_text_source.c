/* Any input as a stream, as JSON Lines, and in an encoding that is named. */
#include "sourced.h"

#include "text/encoding.h"

enum { LIMIT = 1000 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const names[] = {"utf-8", "shift_jis", "cp1255", "utf-16be"};
    engram_encoding encoding;
    REQUIRE(engram_encoding_find(names[size % ENGRAM_COUNT(names)], &encoding, NULL) == ENGRAM_OK);
    engram_source source = {.max_document_bytes = LIMIT, .is_stream = true, .skips_secrets = true};
    read_source(source, data, size);
    source = (engram_source){.name = "rows.jsonl", .max_document_bytes = LIMIT};
    read_source(source, data, size);
    source =
        (engram_source){.max_document_bytes = LIMIT, .encoding = &encoding, .insists = size & 4};
    read_source(source, data, size);
    return 0;
}
