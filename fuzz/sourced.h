/* For the fuzzers of formats: any input gives clean documents, or one of the stated errors. */
#ifndef ENGRAM_FUZZ_SOURCED_H
#define ENGRAM_FUZZ_SOURCED_H

#include "fuzz.h"

#include "base/utf8.h"
#include "text/source.h"

#include <string.h>
#include <unistd.h>

enum { PIPE_CAPACITY = 4096 };

static inline bool is_clean(const char *text)
{
    return engram_utf8_valid(text) && !strchr(text, '\r');
}

static inline engram_status check(const engram_source_document *document, void *user,
                                  engram_error *err)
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

/* Gives the source a descriptor. */
static inline void read_source(engram_source source, const void *data, size_t size)
{
    /* A PDF would only exercise another program. */
    if (size > PIPE_CAPACITY || memmem(data, size, "%PDF-", 5)) return;
    int ends[2];
    REQUIRE(pipe(ends) == 0 && write(ends[1], data, size) == (ssize_t)size);
    close(ends[1]);
    source.fd = ends[0];
    engram_error err;
    engram_status st = engram_source_read(&source, check, NULL, &err);
    close(ends[0]);
    if (st == ENGRAM_OK) return;
    REQUIRE(st == ENGRAM_ERR_UNSUPPORTED || st == ENGRAM_ERR_INVALID || st == ENGRAM_ERR_LIMIT);
    REQUIRE(err.code == st);
}

static inline void read_as(const char *name, const void *data, size_t size)
{
    read_source((engram_source){.name = name, .max_document_bytes = 1 << 16}, data, size);
}

#endif
