/* A fuzzer cannot guess a checksum, so its bytes become the payload of a sound envelope. */
#ifndef ENGRAM_FUZZ_SEALED_H
#define ENGRAM_FUZZ_SEALED_H

#include "fuzz.h"

#include "base/seal.h"

enum { ENVELOPE_SIZE = 48 };

/* Keeps the input's magic and version, and puts right its key and checksum. */
static inline engram_buffer reseal(const uint8_t *data, size_t size, const engram_digest *key)
{
    engram_buffer entry = {0};
    engram_buffer_put(&entry, data, size);
    if (size < ENVELOPE_SIZE) return entry;
    memcpy((uint8_t *)entry.data + ENVELOPE_SIZE - sizeof *key, key, sizeof *key);
    REQUIRE(engram_seal_finish(&entry, NULL) == ENGRAM_OK);
    return entry;
}

#endif
