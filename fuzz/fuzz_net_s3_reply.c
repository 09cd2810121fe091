#include "fuzz.h"

#include "net/s3_reply.h"

#include <ctype.h>

static engram_status visit(const char *key, uint64_t size, void *user, engram_error *err)
{
    (void)user, (void)err;
    REQUIRE(*key != '\0' && size < INT64_MAX);
    return ENGRAM_OK;
}

/* An error's code goes into messages, so it must be a plain word. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    engram_buffer reply = {0}, token = {0};
    engram_buffer_put(&reply, data, size);
    engram_status st = engram_s3_read_page(engram_buffer_text(&reply), visit, NULL, &token, NULL);
    REQUIRE(st == ENGRAM_OK || st == ENGRAM_ERR_CORRUPT);
    engram_s3_code code = engram_s3_read_error(engram_buffer_text(&reply));
    for (const char *at = code.text; *at != '\0'; at++) REQUIRE(isalnum((unsigned char)*at));
    engram_buffer_free(&reply);
    engram_buffer_free(&token);
    return 0;
}
