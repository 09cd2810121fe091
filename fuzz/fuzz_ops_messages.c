#include "fuzz.h"

#include "ops/messages.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_t *parsed = NULL;
    engram_error err;
    engram_status st = engram_messages_parse(data, size, &parsed, &err);
    const json_t *turns = json_object_get(parsed, "turns");
    REQUIRE(st == ENGRAM_OK ? json_array_size(turns) > 0 : !parsed && *err.message);
    for (size_t i = 0; i < json_array_size(turns); i++) {
        const json_t *turn = json_array_get(turns, i);
        REQUIRE(json_string_length(json_object_get(turn, "message")) +
                    json_string_length(json_object_get(turn, "reply")) >
                0);
        REQUIRE(json_integer_value(json_object_get(turn, "time")) >= 0);
    }
    json_decref(parsed);
    return 0;
}
