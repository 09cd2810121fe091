/* Any input, as a stream or as JSON Lines, gives clean documents or one of the stated errors. */
#include "fuzz.h"

#include "base/utf8.h"
#include "text/source.h"

#include <string.h>
#include <unistd.h>

enum { LIMIT = 1000, PIPE_CAPACITY = 4096 };

static bool is_clean(const char *text)
{
    return engram_utf8_valid(text) && !strchr(text, '\r');
}

static engram_status check(const engram_source_document *document, void *user, engram_error *err)
{
    (void)user;
    REQUIRE(!document->id || is_clean(document->id));
    REQUIRE(is_clean(document->title) && is_clean(document->text));
    REQUIRE(strlen(document->text) == document->size);

    engram_buffer again = {0};
    REQUIRE(engram_metadata_normalise(document->metadata, &again, err) == ENGRAM_OK);
    REQUIRE(strcmp(again.data, document->metadata) == 0);
    engram_buffer_free(&again);
    return ENGRAM_OK;
}

static void read_as(const char *name, const uint8_t *data, size_t size)
{
    int ends[2];
    REQUIRE(pipe(ends) == 0 && write(ends[1], data, size) == (ssize_t)size);
    close(ends[1]);
    engram_error err;
    engram_status st = engram_source_read(ends[0], name, LIMIT, check, NULL, &err);
    close(ends[0]);
    if (st == ENGRAM_OK) return;
    REQUIRE(st == ENGRAM_ERR_UNSUPPORTED || st == ENGRAM_ERR_INVALID || st == ENGRAM_ERR_LIMIT);
    REQUIRE(err.code == st);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size > PIPE_CAPACITY) return 0;
    read_as(NULL, data, size);
    read_as("rows.jsonl", data, size);
    return 0;
}
