/* Any input as CSV or TSV. */
#include "sourced.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_as("table.csv", data, size);
    return 0;
}
