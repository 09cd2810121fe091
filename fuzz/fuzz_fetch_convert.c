/* The input is a JSON array of config.json, tokenizer.json and tokenizer_config.json. */
#include "fuzz.h"

#include "model/fetch/convert.h"

enum {
    MAX_VOCAB = 1000 /* filling a larger one takes time, and finds nothing new */
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_t *files = json_loadb((const char *)data, size, 0, NULL);
    json_t *config = json_array_get(files, 0);
    engram_converter *converter = NULL;
    engram_error err;
    if (engram_converter_new("fuzz", "q8_0", config, &converter, &err) == ENGRAM_OK &&
        json_integer_value(json_object_get(config, "vocab_size")) <= MAX_VOCAB) {
        engram_converter_set_tokenizer(converter, json_array_get(files, 1),
                                       json_array_get(files, 2), &err);
        REQUIRE(engram_converter_check(converter, NULL, 0, &err) == ENGRAM_ERR_INVALID);
    }
    engram_converter_free(converter);
    json_decref(files);
    return 0;
}
