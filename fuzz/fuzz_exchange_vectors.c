#include "fuzz.h"

#include "exchange/vectors.h"

#include <stdio.h>
#include <unistd.h>

enum { CHUNK_SIZE = 256 };

/* A descriptor at the start of a file that holds these bytes. */
static int as_file(const uint8_t *data, size_t size)
{
    static FILE *stream;
    if (!stream) stream = tmpfile();
    REQUIRE(stream);
    int fd = fileno(stream);
    REQUIRE(pwrite(fd, data, size, 0) == (ssize_t)size && ftruncate(fd, (off_t)size) == 0);
    REQUIRE(lseek(fd, 0, SEEK_SET) == 0);
    return fd;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    engram_vectors *vectors = NULL;
    engram_error err;
    engram_status st = engram_vectors_open(as_file(data, size), "input", &vectors, &err);
    uint64_t n_rows = 0;
    for (engram_chunk chunk = {0}; st == ENGRAM_OK && !chunk.last; n_rows += chunk.n)
        st = engram_vectors_next(vectors, CHUNK_SIZE, &chunk, &err);
    if (st == ENGRAM_OK) {
        REQUIRE(n_rows == engram_vectors_count(vectors));
        REQUIRE(n_rows <= size / 2 / engram_vectors_dim(vectors));
    } else {
        /* No header may lead to a read past the end, or to a vast allocation. */
        REQUIRE(st == ENGRAM_ERR_INVALID || st == ENGRAM_ERR_UNSUPPORTED);
    }
    engram_vectors_close(vectors);
    return 0;
}
