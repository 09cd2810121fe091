#include "fuzz.h"

#include "base/utf8.h"
#include "ops/queries.h"
#include "ops/snippet.h"

/* Each query is also shown as a snippet, for its id. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_t *queries = NULL;
    engram_error err;
    if (engram_queries_parse(data, size, &queries, &err) != ENGRAM_OK)
        REQUIRE(!queries && *err.message);
    for (size_t i = 0; i < json_array_size(queries); i++) {
        const char *id = json_string_value(json_object_get(json_array_get(queries, i), "id"));
        const char *text = json_string_value(json_object_get(json_array_get(queries, i), "text"));
        engram_buffer snippet = {0};
        REQUIRE(id && text);
        engram_snippet(text, id, &snippet);
        REQUIRE(snippet.size < 200 && engram_utf8_valid(snippet.data));
        engram_buffer_free(&snippet);
    }
    json_decref(queries);
    return 0;
}
