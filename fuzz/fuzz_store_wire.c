#include "fuzz.h"

#include "store/postgres/wire.h"

#include <string.h>

enum { DIM = 3 };

/* A server's values may be anything. A vector that is accepted is written back as it came. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const pg_type types[] = {PG_BOOL, PG_INT2, PG_INT4, PG_INT8, PG_NUMERIC, PG_TEXT};
    for (size_t i = 0; i < ENGRAM_COUNT(types); i++) engram_wire_integer(types[i], data, size);
    engram_wire_real(data, size);

    float vector[DIM];
    engram_buffer again = {0};
    if (engram_wire_vector(data, size, vector, DIM)) {
        engram_wire_put_vector(&again, vector, DIM);
        REQUIRE(again.size == size && memcmp(again.data, data, size) == 0);
    }
    engram_buffer_free(&again);
    return 0;
}
