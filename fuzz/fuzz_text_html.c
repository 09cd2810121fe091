/* Any input as a web page. */
#include "sourced.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_as("page.html", data, size);
    return 0;
}
