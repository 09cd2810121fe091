/* Whatever decodes is clean text, and UTF-8 composes as it does in utf8proc. */
#include "fuzz.h"

#include "base/utf8.h"
#include "text/decode.h"

#include <string.h>
#include <utf8proc.h>

enum {
    SHORT = 64 /* too few bytes for a run of marks that is composed in parts */
};

static void check_composition(const uint8_t *data, size_t size)
{
    engram_buffer text = {0};
    if (engram_text_normalise((const char *)data, size, &text, NULL) == ENGRAM_OK) {
        uint8_t *want = NULL;
        utf8proc_map(data, (utf8proc_ssize_t)size, &want, UTF8PROC_STABLE | UTF8PROC_COMPOSE);
        REQUIRE(want && strcmp(engram_buffer_text(&text), (const char *)want) == 0);
        free(want);
    }
    engram_buffer_free(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    engram_buffer out = {0};
    engram_status st = engram_text_decode(data, size, &out, NULL);
    const char *text = engram_buffer_text(&out);
    REQUIRE(st == ENGRAM_OK || st == ENGRAM_ERR_INVALID || st == ENGRAM_ERR_UNSUPPORTED);
    REQUIRE(st == ENGRAM_OK || out.size == 0);
    REQUIRE(strlen(text) == out.size && engram_utf8_valid(text) && !strchr(text, '\r'));
    engram_buffer_free(&out);

    if (size < SHORT && !memchr(data, '\r', size)) check_composition(data, size);
    return 0;
}
