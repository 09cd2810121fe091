/* The input is a JSON array of config.json, tokenizer.json and tokenizer_config.json; and for an
 * embedder, of modules.json, the pooling, sentence_bert_config.json and
 * config_sentence_transformers.json too. */
#include "fuzz.h"

#include "model/fetch/convert.h"

#include <stdlib.h>

enum {
    MAX_VOCAB = 1000 /* filling a larger one takes time, and finds nothing new */
};

static void set_modules(engram_converter *converter, const json_t *files)
{
    engram_error err;
    char *path = NULL;
    engram_status st = engram_modules_find_pooling(json_array_get(files, 3), &path, &err);
    REQUIRE((st == ENGRAM_OK) == (path != NULL));
    free(path);
    engram_modules_source source = {json_array_get(files, 4), json_array_get(files, 5),
                                    json_array_get(files, 6), json_array_get(files, 2)};
    engram_converter_set_modules(converter, &source, &err);
}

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
        if (engram_converter_needs_modules(converter)) set_modules(converter, files);
        REQUIRE(engram_converter_check(converter, NULL, 0, &err) == ENGRAM_ERR_INVALID);
    }
    engram_converter_free(converter);
    json_decref(files);
    return 0;
}
