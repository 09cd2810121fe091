#include "sealed.h"

#include "../tests/unit/synthetic.h"
#include "kv/drift.h"

static const engram_digest key;

/* Whatever is read can be applied, and is written back as it was. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const size_t origins[] = {0, 1, 1, 900};
    engram_buffer entry = reseal(data, size, &key), again = {0};
    engram_drift drift;
    if (engram_drift_decode(entry.data, entry.size, &key, synthetic_geometry(), &drift, NULL) ==
        ENGRAM_OK) {
        engram_state state;
        REQUIRE(synthetic_state(&state, ENGRAM_COUNT(origins), true, 1) == ENGRAM_OK);
        REQUIRE(engram_drift_apply(&drift, &state, origins, 1, NULL) == ENGRAM_OK);
        REQUIRE(engram_drift_encode(&drift, &key, &again, NULL) == ENGRAM_OK);
        REQUIRE(again.size == entry.size && memcmp(again.data, entry.data, entry.size) == 0);
        engram_state_free(&state);
    }
    engram_drift_free(&drift);
    engram_buffer_free(&again);
    engram_buffer_free(&entry);
    return 0;
}
