#include "fuzz.h"

#include "exchange/safetensors.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    engram_safetensors file;
    engram_error err;
    if (engram_safetensors_parse(data, size, size, &file, &err) != ENGRAM_OK) return 0;
    for (size_t i = 0; i < file.n_tensors; i++) {
        const engram_safetensor *t = &file.tensors[i];
        REQUIRE(t->offset <= size && t->size <= size - t->offset);
        REQUIRE(engram_safetensors_find(&file, t->name) == t);
    }
    engram_safetensors_free(&file);
    return 0;
}
