#include "fuzz.h"

#include "base/buffer.h"
#include "cli/arguments.h"

#include <string.h>

enum { MAX_WORDS = 16 };

/* Each line is a word. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    engram_buffer text = {0};
    engram_buffer_put(&text, data, size);
    char *words[MAX_WORDS], *rest = text.data;
    size_t n = 0;
    while (rest && n < MAX_WORDS) words[n++] = strsep(&rest, "\n");

    engram_invocation invocation;
    engram_error err;
    if (engram_arguments_parse(words, n, &invocation, &err) == ENGRAM_OK)
        REQUIRE(engram_global_options(invocation.args).kv_budget <= INT64_MAX);
    else
        REQUIRE(err.code == ENGRAM_ERR_INVALID);
    json_decref(invocation.args);
    engram_buffer_free(&text);
    return 0;
}
