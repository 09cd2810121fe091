#include "fuzz.h"

#include "net/url.h"

#include <string.h>

/* What is stored as an origin must name that origin when it is given back. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    engram_buffer url = {0}, once = {0}, twice = {0};
    engram_buffer_puts(&url, "http://");
    engram_buffer_put(&url, data, size);
    engram_url_put_public(&once, url.data);
    engram_url_put_public(&twice, once.data);
    REQUIRE(strcmp(once.data, twice.data) == 0);
    engram_buffer_free(&url);
    engram_buffer_free(&once);
    engram_buffer_free(&twice);
    return 0;
}
