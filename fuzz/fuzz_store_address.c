#include "fuzz.h"

#include "base/buffer.h"
#include "store/address.h"

#include <stdlib.h>
#include <string.h>

#define MARK "\x01"

/* Whatever else is in a password, it is refused or left out. */
static void hide(const char *before, const uint8_t *data, size_t size, const char *after)
{
    engram_buffer url = {0};
    engram_error err = {0};
    char *name = NULL;
    engram_buffer_puts(&url, before);
    engram_buffer_put(&url, data, size);
    engram_buffer_puts(&url, after);
    engram_address_name(url.data, &name, &err);
    REQUIRE(!strstr(name ? name : err.message, MARK));
    free(name);
    engram_buffer_free(&url);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size > 0 && (memchr(data, *MARK, size) || memchr(data, '\0', size))) return -1;
    hide("", data, size, "");
    hide("postgresql://user:" MARK, data, size, MARK "@host/database");
    hide("postgresql://user@host/database?", data, size, "&password=" MARK);
    return 0;
}
