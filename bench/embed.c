/* An embedder's vectors of whole texts, for the baseline that search is measured against. FILE
 * holds [text]; prints {"vector"} for each. */
#include "tool.h"

#include <stdlib.h>

int main(int argc, char **argv)
{
    engram *memory = tool_open(argc, argv, 1, "FILE");
    json_t *texts = tool_load(argv[TOOL_ARGS]);
    must(engram_need_store(memory, false, &tool_error));
    for (size_t i = 0; i < json_array_size(texts); i++) {
        engram_vector_query embedded = {0};
        must(engram_embed_query(memory, json_string_value(json_array_get(texts, i)), &embedded,
                                &tool_error));
        json_t *vector = json_array();
        for (size_t j = 0; j < embedded.source.space.dim; j++)
            json_array_append_new(vector, json_real(embedded.vector[j]));
        tool_print(json_pack("{so}", "vector", vector));
        free(embedded.vector);
    }
    json_decref(texts);
    engram_close(memory);
    return 0;
}
