/* A page of the hub's list of files, and the choice of a model from it. */
#include "fuzz.h"

#include "model/fetch/choose.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    engram_listing listing = {0};
    engram_gguf_choice choice;
    engram_error err;
    engram_listing_add(&listing, (const char *)data, size, &err);
    for (size_t i = 0; i < listing.n_files; i++)
        REQUIRE(!strstr(listing.files[i].path, "/../") &&
                !strpbrk(listing.files[i].checksum.text, "./"));

    engram_gguf_choose(&listing, "q2_k", &choice, &err);
    if (engram_gguf_choose(&listing, "", &choice, &err) == ENGRAM_OK && choice.first) {
        const engram_hub_file *last = NULL;
        REQUIRE(choice.quant[0] != '\0' && !strpbrk(choice.quant, "./"));
        engram_gguf_part(&listing, &choice, choice.name.n_parts, &last, &err);
    }
    engram_listing_free(&listing);
    return 0;
}
