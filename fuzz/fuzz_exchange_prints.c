#include "fuzz.h"

#include "exchange/prints_file.h"

#include <string.h>

/* A fuzzer cannot guess the checksum, which is the last thing checked. So a file that fails only
 * that is written again, and must then pass. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    engram_prints_file file, again = {0};
    engram_buffer bytes = {0};
    engram_status st = engram_prints_file_parse(data, size, &file, NULL);
    if (st == ENGRAM_OK || st == ENGRAM_ERR_CORRUPT) {
        REQUIRE(engram_prints_file_write(&file, &bytes, NULL) == ENGRAM_OK);
        REQUIRE(engram_prints_file_parse(bytes.data, bytes.size, &again, NULL) == ENGRAM_OK);
        REQUIRE(again.dim == file.dim && strcmp(again.model, file.model) == 0);
    }
    engram_prints_file_free(&file);
    engram_prints_file_free(&again);
    engram_buffer_free(&bytes);
    return 0;
}
