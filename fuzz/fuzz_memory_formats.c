#include "fuzz.h"

#include "memory/formats.h"

/* Every reader in the table of formats, as `inspect` reaches it. Each checks its checksums last, so
 * the fuzzer need not guess them. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    engram_parcel parcel = {.fd = -1, .bytes = data, .size = size};
    const engram_file_format *format = NULL;
    json_t *facts = NULL;
    engram_error err;
    engram_status st = engram_format_of(&parcel, &format, &err);
    if (st == ENGRAM_OK) st = format->describe(&parcel, &facts, &err);
    REQUIRE(st == ENGRAM_OK ? json_is_object(facts) : strstr(err.message, "at byte ") != NULL);
    json_decref(facts);
    return 0;
}
