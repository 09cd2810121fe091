/* Any input as a JSON file. */
#include "sourced.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_as("array.json", data, size);
    return 0;
}
