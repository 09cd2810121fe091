/* The parsers of single lines: model names, the names of GGUF files, and HTTP headers. */
#include "fuzz.h"

#include "model/fetch/gguf_file.h"
#include "model/fetch/name.h"
#include "net/headers.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    REQUIRE(text);

    engram_model_name name;
    engram_error err;
    if (engram_model_name_parse(text, &name, &err) == ENGRAM_OK) {
        const char *slash = strchr(name.repo, '/');
        REQUIRE(slash && name.repo[0] != '.' && slash[1] != '.' && !strchr(slash + 1, '/'));
        REQUIRE(!strpbrk(name.quant, "./"));
    }

    engram_gguf_name gguf;
    if (engram_gguf_name_parse(text, &gguf))
        REQUIRE(gguf.n_stem < size && gguf.part >= 1 && gguf.part <= gguf.n_parts);

    size_t n = 0;
    const char *next = engram_link_next(text, &n);
    REQUIRE(!next || next[n] == '>');

    uint64_t first = 0;
    REQUIRE(!engram_content_range_first(text, &first) || first <= INT64_MAX);
    REQUIRE(engram_rate_limit_seconds(text) <= INT64_MAX);
    free(text);
    return 0;
}
