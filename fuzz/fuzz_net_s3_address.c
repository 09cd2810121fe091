#include "fuzz.h"

#include "net/s3_address.h"

#include <string.h>

#define ENDPOINT "http://host/"

/* Whatever name is accepted, an object's URL stays under the endpoint, and is only a path. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    engram_buffer name = {0}, url = {0};
    engram_s3_address address;
    engram_buffer_puts(&name, "s3://");
    engram_buffer_put(&name, data, size);
    if (engram_s3_locate(name.data, ENDPOINT, "auto", &address, NULL) == ENGRAM_OK) {
        engram_s3_put_object_url(&url, &address, "key");
        REQUIRE(strncmp(url.data, ENDPOINT, strlen(ENDPOINT)) == 0);
        const char *path = engram_buffer_text(&url) + strlen(ENDPOINT) - 1;
        REQUIRE(!strpbrk(path, "?#@ \r\n") && !strstr(path, "/../") && !strstr(path, "//"));
    }
    engram_s3_address_free(&address);
    engram_buffer_free(&name);
    engram_buffer_free(&url);
    return 0;
}
